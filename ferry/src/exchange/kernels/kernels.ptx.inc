// Written by update_ptx.sh from sources with the SHA-256 714a1ea8cbabf2dafb4a68a2e1879b7aa9bcce4dfca304d064ffc85374e346e8
R"ptx(
.version 6.0
.target sm_50
.address_size 64
	// .globl	ferry_pack
.visible .entry ferry_pack(
	.param .u64 ferry_pack_param_0,
	.param .u32 ferry_pack_param_1
)
{
	.reg .pred 	%p<11>;
	.reg .b16 	%rs<3>;
	.reg .b32 	%r<24>;
	.reg .b64 	%rd<50>;
	ld.param.u64 	%rd20, [ferry_pack_param_0];
	ld.param.u32 	%r4, [ferry_pack_param_1];
	cvta.to.global.u64 	%rd21, %rd20;
	mov.u32 	%r5, %ctaid.x;
	mul.wide.u32 	%rd22, %r5, 64;
	add.s64 	%rd1, %rd21, %rd22;
	ld.global.v2.u64 	{%rd23, %rd24}, [%rd1+16];
	ld.global.v2.u64 	{%rd25, %rd26}, [%rd1+32];
	ld.global.v2.u32 	{%r6, %r7}, [%rd1+56];
	mov.u32 	%r3, %tid.x;
	setp.ge.u32 	%p1, %r3, %r6;
	@%p1 bra 	$L__BB0_18;
	ld.global.v2.u64 	{%rd27, %rd28}, [%rd1];
	ld.global.u64 	%rd10, [%rd1+48];
	cvt.u64.u32 	%rd29, %r3;
	add.s64 	%rd11, %rd23, %rd29;
	or.b64  	%rd30, %rd11, %rd24;
	and.b64  	%rd31, %rd30, -4294967296;
	setp.eq.s64 	%p2, %rd31, 0;
	@%p2 bra 	$L__BB0_3;
	div.u64 	%rd48, %rd11, %rd24;
	bra.uni 	$L__BB0_4;
$L__BB0_3:
	cvt.u32.u64 	%r8, %rd24;
	cvt.u32.u64 	%r9, %rd11;
	div.u32 	%r10, %r9, %r8;
	cvt.u64.u32 	%rd48, %r10;
$L__BB0_4:
	or.b64  	%rd32, %rd48, %rd25;
	and.b64  	%rd33, %rd32, -4294967296;
	setp.eq.s64 	%p3, %rd33, 0;
	@%p3 bra 	$L__BB0_6;
	div.u64 	%rd49, %rd48, %rd25;
	bra.uni 	$L__BB0_7;
$L__BB0_6:
	cvt.u32.u64 	%r11, %rd25;
	cvt.u32.u64 	%r12, %rd48;
	div.u32 	%r13, %r12, %r11;
	cvt.u64.u32 	%rd49, %r13;
$L__BB0_7:
	cvt.u64.u32 	%rd34, %r7;
	mul.lo.s64 	%rd35, %rd11, %rd34;
	add.s64 	%rd36, %rd28, %rd35;
	mul.lo.s64 	%rd37, %rd49, %rd25;
	sub.s64 	%rd38, %rd48, %rd37;
	mul.lo.s64 	%rd39, %rd38, %rd26;
	mul.lo.s64 	%rd40, %rd48, %rd24;
	sub.s64 	%rd41, %rd11, %rd40;
	mul.lo.s64 	%rd42, %rd41, %rd34;
	mul.lo.s64 	%rd43, %rd49, %rd10;
	add.s64 	%rd44, %rd42, %rd43;
	add.s64 	%rd45, %rd44, %rd39;
	add.s64 	%rd46, %rd27, %rd45;
	setp.eq.s32 	%p4, %r4, 0;
	selp.b64 	%rd18, %rd36, %rd46, %p4;
	selp.b64 	%rd19, %rd46, %rd36, %p4;
	setp.gt.s32 	%p5, %r7, 3;
	@%p5 bra 	$L__BB0_11;
	bra.uni 	$L__BB0_8;
$L__BB0_11:
	setp.eq.s32 	%p6, %r7, 4;
	@%p6 bra 	$L__BB0_16;
	setp.eq.s32 	%p7, %r7, 8;
	@%p7 bra 	$L__BB0_15;
	setp.ne.s32 	%p8, %r7, 16;
	@%p8 bra 	$L__BB0_18;
	ld.v4.u32 	{%r15, %r16, %r17, %r18}, [%rd19];
	st.v4.u32 	[%rd18], {%r15, %r16, %r17, %r18};
	bra.uni 	$L__BB0_18;
$L__BB0_8:
	setp.eq.s32 	%p9, %r7, 1;
	@%p9 bra 	$L__BB0_17;
	setp.eq.s32 	%p10, %r7, 2;
	@%p10 bra 	$L__BB0_10;
	bra.uni 	$L__BB0_18;
$L__BB0_10:
	ld.u16 	%rs1, [%rd19];
	st.u16 	[%rd18], %rs1;
	bra.uni 	$L__BB0_18;
$L__BB0_16:
	ld.u32 	%r23, [%rd19];
	st.u32 	[%rd18], %r23;
	bra.uni 	$L__BB0_18;
$L__BB0_15:
	ld.u64 	%rd47, [%rd19];
	st.u64 	[%rd18], %rd47;
	bra.uni 	$L__BB0_18;
$L__BB0_17:
	ld.u8 	%rs2, [%rd19];
	st.u8 	[%rd18], %rs2;
$L__BB0_18:
	ret;
}
	// .globl	ferry_fold
.visible .entry ferry_fold(
	.param .u32 ferry_fold_param_0,
	.param .u32 ferry_fold_param_1,
	.param .u64 ferry_fold_param_2,
	.param .u64 ferry_fold_param_3,
	.param .u64 ferry_fold_param_4,
	.param .u32 ferry_fold_param_5
)
{
	.reg .pred 	%p<41>;
	.reg .f32 	%f<16>;
	.reg .b32 	%r<70>;
	.reg .f64 	%fd<12>;
	.reg .b64 	%rd<107>;
	ld.param.u32 	%r31, [ferry_fold_param_0];
	ld.param.u32 	%r32, [ferry_fold_param_1];
	ld.param.u64 	%rd59, [ferry_fold_param_2];
	ld.param.u64 	%rd61, [ferry_fold_param_3];
	ld.param.u64 	%rd60, [ferry_fold_param_4];
	ld.param.u32 	%r33, [ferry_fold_param_5];
	cvta.to.global.u64 	%rd1, %rd61;
	mov.u32 	%r34, %ctaid.x;
	mov.u32 	%r35, %ntid.x;
	mul.wide.u32 	%rd62, %r34, %r35;
	mov.u32 	%r36, %tid.x;
	cvt.u64.u32 	%rd63, %r36;
	add.s64 	%rd2, %rd62, %rd63;
	setp.ge.u64 	%p1, %rd2, %rd60;
	@%p1 bra 	$L__BB1_43;
	cvta.to.global.u64 	%rd64, %rd59;
	shl.b64 	%rd65, %rd2, 3;
	add.s64 	%rd3, %rd1, %rd65;
	add.s64 	%rd4, %rd64, %rd65;
	shl.b64 	%rd66, %rd2, 2;
	add.s64 	%rd5, %rd1, %rd66;
	add.s64 	%rd6, %rd64, %rd66;
	setp.gt.s32 	%p2, %r31, 1;
	@%p2 bra 	$L__BB1_8;
	setp.eq.s32 	%p5, %r31, 0;
	@%p5 bra 	$L__BB1_33;
	setp.eq.s32 	%p6, %r31, 1;
	@%p6 bra 	$L__BB1_4;
	bra.uni 	$L__BB1_43;
$L__BB1_4:
	ld.global.f64 	%fd11, [%rd3];
	setp.lt.s32 	%p19, %r33, 2;
	@%p19 bra 	$L__BB1_32;
	setp.eq.s32 	%p20, %r32, 0;
	@%p20 bra 	$L__BB1_30;
	shl.b64 	%rd39, %rd60, 3;
	add.s64 	%rd83, %rd39, %rd65;
	add.s64 	%rd102, %rd1, %rd83;
	mov.u32 	%r65, 1;
$L__BB1_7:
	.pragma "nounroll";
	ld.global.f64 	%fd7, [%rd102];
	setp.le.f64 	%p21, %fd11, %fd7;
	setp.ge.f64 	%p22, %fd11, %fd7;
	setp.eq.s32 	%p23, %r32, 1;
	selp.u32 	%r47, -1, 0, %p22;
	selp.u32 	%r48, -1, 0, %p21;
	selp.b32 	%r49, %r48, %r47, %p23;
	and.b32  	%r50, %r49, 1;
	setp.eq.b32 	%p24, %r50, 1;
	setp.nan.f64 	%p25, %fd11, %fd11;
	or.pred  	%p26, %p25, %p24;
	selp.f64 	%fd11, %fd11, %fd7, %p26;
	add.s64 	%rd102, %rd102, %rd39;
	add.s32 	%r65, %r65, 1;
	setp.lt.s32 	%p27, %r65, %r33;
	@%p27 bra 	$L__BB1_7;
	bra.uni 	$L__BB1_32;
$L__BB1_8:
	setp.eq.s32 	%p3, %r31, 2;
	@%p3 bra 	$L__BB1_20;
	setp.ne.s32 	%p4, %r31, 3;
	@%p4 bra 	$L__BB1_43;
	ld.global.u64 	%rd98, [%rd3];
	setp.lt.s32 	%p7, %r33, 2;
	@%p7 bra 	$L__BB1_19;
	setp.eq.s32 	%p8, %r32, 1;
	@%p8 bra 	$L__BB1_15;
	setp.ne.s32 	%p9, %r32, 0;
	@%p9 bra 	$L__BB1_17;
	shl.b64 	%rd8, %rd60, 3;
	add.s64 	%rd68, %rd8, %rd65;
	add.s64 	%rd92, %rd1, %rd68;
	mov.u32 	%r55, 1;
$L__BB1_14:
	.pragma "nounroll";
	ld.global.u64 	%rd69, [%rd92];
	add.s64 	%rd98, %rd69, %rd98;
	add.s64 	%rd92, %rd92, %rd8;
	add.s32 	%r55, %r55, 1;
	setp.lt.s32 	%p10, %r55, %r33;
	@%p10 bra 	$L__BB1_14;
	bra.uni 	$L__BB1_19;
$L__BB1_33:
	ld.global.f32 	%f15, [%rd5];
	setp.lt.s32 	%p29, %r33, 2;
	@%p29 bra 	$L__BB1_42;
	setp.eq.s32 	%p30, %r32, 0;
	@%p30 bra 	$L__BB1_38;
	setp.ne.s32 	%p31, %r32, 1;
	@%p31 bra 	$L__BB1_40;
	shl.b64 	%rd47, %rd60, 2;
	add.s64 	%rd87, %rd47, %rd66;
	add.s64 	%rd104, %rd1, %rd87;
	mov.u32 	%r67, 1;
$L__BB1_37:
	.pragma "nounroll";
	ld.global.f32 	%f9, [%rd104];
	setp.le.f32 	%p32, %f15, %f9;
	setp.nan.f32 	%p33, %f15, %f15;
	or.pred  	%p34, %p33, %p32;
	selp.f32 	%f15, %f15, %f9, %p34;
	add.s64 	%rd104, %rd104, %rd47;
	add.s32 	%r67, %r67, 1;
	setp.lt.s32 	%p35, %r67, %r33;
	@%p35 bra 	$L__BB1_37;
	bra.uni 	$L__BB1_42;
$L__BB1_20:
	ld.global.u32 	%r64, [%rd5];
	setp.lt.s32 	%p13, %r33, 2;
	@%p13 bra 	$L__BB1_29;
	setp.eq.s32 	%p14, %r32, 1;
	@%p14 bra 	$L__BB1_25;
	setp.ne.s32 	%p15, %r32, 0;
	@%p15 bra 	$L__BB1_27;
	shl.b64 	%rd27, %rd60, 2;
	add.s64 	%rd77, %rd27, %rd66;
	add.s64 	%rd99, %rd1, %rd77;
	mov.u32 	%r58, 1;
$L__BB1_24:
	.pragma "nounroll";
	ld.global.u32 	%r41, [%rd99];
	add.s32 	%r64, %r41, %r64;
	add.s64 	%rd99, %rd99, %rd27;
	add.s32 	%r58, %r58, 1;
	setp.lt.s32 	%p16, %r58, %r33;
	@%p16 bra 	$L__BB1_24;
	bra.uni 	$L__BB1_29;
$L__BB1_30:
	shl.b64 	%rd43, %rd60, 3;
	add.s64 	%rd85, %rd43, %rd65;
	add.s64 	%rd103, %rd1, %rd85;
	mov.u32 	%r66, 1;
$L__BB1_31:
	.pragma "nounroll";
	ld.global.f64 	%fd8, [%rd103];
	add.f64 	%fd11, %fd11, %fd8;
	add.s64 	%rd103, %rd103, %rd43;
	add.s32 	%r66, %r66, 1;
	setp.lt.s32 	%p28, %r66, %r33;
	@%p28 bra 	$L__BB1_31;
$L__BB1_32:
	st.global.f64 	[%rd4], %fd11;
	bra.uni 	$L__BB1_43;
$L__BB1_15:
	shl.b64 	%rd14, %rd60, 3;
	add.s64 	%rd71, %rd14, %rd65;
	add.s64 	%rd94, %rd1, %rd71;
	mov.u32 	%r56, 1;
$L__BB1_16:
	.pragma "nounroll";
	ld.global.u64 	%rd72, [%rd94];
	min.s64 	%rd98, %rd98, %rd72;
	add.s64 	%rd94, %rd94, %rd14;
	add.s32 	%r56, %r56, 1;
	setp.lt.s32 	%p11, %r56, %r33;
	@%p11 bra 	$L__BB1_16;
	bra.uni 	$L__BB1_19;
$L__BB1_17:
	shl.b64 	%rd20, %rd60, 3;
	add.s64 	%rd74, %rd20, %rd65;
	add.s64 	%rd96, %rd1, %rd74;
	mov.u32 	%r57, 1;
$L__BB1_18:
	.pragma "nounroll";
	ld.global.u64 	%rd75, [%rd96];
	max.s64 	%rd98, %rd98, %rd75;
	add.s64 	%rd96, %rd96, %rd20;
	add.s32 	%r57, %r57, 1;
	setp.lt.s32 	%p12, %r57, %r33;
	@%p12 bra 	$L__BB1_18;
$L__BB1_19:
	st.global.u64 	[%rd4], %rd98;
	bra.uni 	$L__BB1_43;
$L__BB1_38:
	shl.b64 	%rd51, %rd60, 2;
	add.s64 	%rd89, %rd51, %rd66;
	add.s64 	%rd105, %rd1, %rd89;
	mov.u32 	%r68, 1;
$L__BB1_39:
	.pragma "nounroll";
	ld.global.f32 	%f10, [%rd105];
	add.f32 	%f15, %f15, %f10;
	add.s64 	%rd105, %rd105, %rd51;
	add.s32 	%r68, %r68, 1;
	setp.lt.s32 	%p36, %r68, %r33;
	@%p36 bra 	$L__BB1_39;
	bra.uni 	$L__BB1_42;
$L__BB1_40:
	shl.b64 	%rd55, %rd60, 2;
	add.s64 	%rd91, %rd55, %rd66;
	add.s64 	%rd106, %rd1, %rd91;
	mov.u32 	%r69, 1;
$L__BB1_41:
	.pragma "nounroll";
	ld.global.f32 	%f11, [%rd106];
	setp.ge.f32 	%p37, %f15, %f11;
	setp.nan.f32 	%p38, %f15, %f15;
	or.pred  	%p39, %p38, %p37;
	selp.f32 	%f15, %f15, %f11, %p39;
	add.s64 	%rd106, %rd106, %rd55;
	add.s32 	%r69, %r69, 1;
	setp.lt.s32 	%p40, %r69, %r33;
	@%p40 bra 	$L__BB1_41;
$L__BB1_42:
	st.global.f32 	[%rd6], %f15;
	bra.uni 	$L__BB1_43;
$L__BB1_25:
	shl.b64 	%rd31, %rd60, 2;
	add.s64 	%rd79, %rd31, %rd66;
	add.s64 	%rd100, %rd1, %rd79;
	mov.u32 	%r60, 1;
$L__BB1_26:
	.pragma "nounroll";
	ld.global.u32 	%r43, [%rd100];
	min.s32 	%r64, %r64, %r43;
	add.s64 	%rd100, %rd100, %rd31;
	add.s32 	%r60, %r60, 1;
	setp.lt.s32 	%p17, %r60, %r33;
	@%p17 bra 	$L__BB1_26;
	bra.uni 	$L__BB1_29;
$L__BB1_27:
	shl.b64 	%rd35, %rd60, 2;
	add.s64 	%rd81, %rd35, %rd66;
	add.s64 	%rd101, %rd1, %rd81;
	mov.u32 	%r62, 1;
$L__BB1_28:
	.pragma "nounroll";
	ld.global.u32 	%r45, [%rd101];
	max.s32 	%r64, %r64, %r45;
	add.s64 	%rd101, %rd101, %rd35;
	add.s32 	%r62, %r62, 1;
	setp.lt.s32 	%p18, %r62, %r33;
	@%p18 bra 	$L__BB1_28;
$L__BB1_29:
	st.global.u32 	[%rd6], %r64;
$L__BB1_43:
	ret;
}
)ptx"
