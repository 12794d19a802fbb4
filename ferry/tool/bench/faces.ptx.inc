// Written by update_ptx.sh from sources with the SHA-256 42f1943d23e09770ac33711b4a420ba058a989aae9818eef8ca91f0bcb046c13
R"ptx(
.version 6.0
.target sm_50
.address_size 64
	// .globl	ferry_bench_faces
.visible .entry ferry_bench_faces(
	.param .u64 ferry_bench_faces_param_0,
	.param .u64 ferry_bench_faces_param_1,
	.param .u32 ferry_bench_faces_param_2,
	.param .u32 ferry_bench_faces_param_3
)
{
	.reg .pred 	%p<6>;
	.reg .f32 	%f<3>;
	.reg .b32 	%r<23>;
	.reg .b64 	%rd<16>;
	ld.param.u64 	%rd3, [ferry_bench_faces_param_0];
	ld.param.u64 	%rd4, [ferry_bench_faces_param_1];
	ld.param.u32 	%r2, [ferry_bench_faces_param_2];
	ld.param.u32 	%r3, [ferry_bench_faces_param_3];
	mov.u32 	%r4, %ctaid.x;
	mov.u32 	%r5, %ntid.x;
	mov.u32 	%r6, %tid.x;
	mad.lo.s32 	%r1, %r4, %r5, %r6;
	setp.ge.s32 	%p1, %r1, %r2;
	@%p1 bra 	$L__BB0_4;
	mov.u32 	%r7, %ctaid.y;
	mov.u32 	%r8, %ctaid.z;
	cvta.to.global.u64 	%rd5, %rd4;
	and.b32  	%r9, %r8, 1;
	setp.eq.b32 	%p2, %r9, 1;
	selp.b32 	%r10, %r2, 1, %p2;
	add.s32 	%r11, %r2, 1;
	selp.b32 	%r12, 0, %r11, %p2;
	setp.eq.s32 	%p3, %r3, 0;
	selp.b32 	%r13, %r10, %r12, %p3;
	add.s32 	%r14, %r1, 1;
	setp.lt.s32 	%p4, %r8, 2;
	selp.b32 	%r15, %r13, %r14, %p4;
	add.s32 	%r16, %r7, 1;
	setp.lt.s32 	%p5, %r8, 4;
	selp.b32 	%r17, %r13, %r16, %p5;
	selp.b32 	%r18, %r14, %r17, %p4;
	selp.b32 	%r19, %r16, %r13, %p5;
	add.s32 	%r20, %r2, 2;
	cvt.s64.s32 	%rd6, %r20;
	mul.wide.s32 	%rd7, %r19, %r20;
	cvt.s64.s32 	%rd8, %r18;
	add.s64 	%rd9, %rd7, %rd8;
	mul.lo.s64 	%rd10, %rd9, %rd6;
	cvt.s64.s32 	%rd11, %r15;
	add.s64 	%rd12, %rd10, %rd11;
	cvta.to.global.u64 	%rd13, %rd3;
	shl.b64 	%rd14, %rd12, 2;
	add.s64 	%rd1, %rd13, %rd14;
	mad.lo.s32 	%r21, %r8, %r2, %r7;
	mad.lo.s32 	%r22, %r21, %r2, %r1;
	mul.wide.s32 	%rd15, %r22, 4;
	add.s64 	%rd2, %rd5, %rd15;
	@%p3 bra 	$L__BB0_3;
	ld.global.f32 	%f1, [%rd2];
	st.global.f32 	[%rd1], %f1;
	bra.uni 	$L__BB0_4;
$L__BB0_3:
	ld.global.f32 	%f2, [%rd1];
	st.global.f32 	[%rd2], %f2;
$L__BB0_4:
	ret;
}
)ptx"
