/* ferry's C interface. It follows the C++ one, whose headers say more about ordering.
 *
 * A function that can fail returns a status, and ferry_last_error() then gives the cause. A
 * destroy function accepts null. "Collective" calls are made by all ranks in the same order. */
#ifndef FERRY_FERRY_H
#define FERRY_FERRY_H

/* NOLINTBEGIN(modernize-*) */
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum ferry_status {
  FERRY_OK = 0,
  FERRY_ERROR_INVALID_ARGUMENT = 1,
  FERRY_ERROR_UNAVAILABLE = 2,
  FERRY_ERROR_OUT_OF_MEMORY = 3,
  FERRY_ERROR_DEVICE = 4,
  FERRY_ERROR_COMMUNICATION = 5,
  FERRY_ERROR_IO = 6,
  FERRY_ERROR_TIMEOUT = 7,
  FERRY_ERROR_PEER = 8,
  FERRY_ERROR_INTERNAL = 9
} ferry_status;

/* The message of this thread's latest failure. */
const char* ferry_last_error(void);
const char* ferry_version(void);

/* Devices */

typedef struct ferry_device_info {
  char uuid[48];
  char name[256];
  char pci_address[32];
  char network_adapter[64];
  size_t memory_bytes;
  size_t l2_bytes;
  size_t shared_bytes_per_block;
  size_t shared_bytes_per_block_opt_in;
  size_t shared_bytes_per_multiprocessor;
  int64_t peers; /* Bit n: this device can address the memory of device n. */
  int capability_major;
  int capability_minor;
  int multiprocessors;
  int clock_khz;
  int memory_clock_khz;
  int memory_bus_bits;
  int warp_size;
  int max_threads_per_block;
  int max_threads_per_multiprocessor;
  int registers_per_multiprocessor;
  int max_block[3];
  int max_grid[3];
  int numa_node;
  int supports_rdma;
  size_t constant_bytes;
  size_t max_pitch_bytes;
  size_t texture_alignment;
  int registers_per_block;
  int overlaps_copies;   /* Copies can run beside kernels. */
  int kernel_time_limit; /* A watchdog ends kernels that run too long. */
} ferry_device_info;

/* 0 without a driver or a GPU; ferry_last_error() then says which. */
int ferry_device_count(void);
/* `size` is sizeof(ferry_device_info), so that the struct can grow. */
ferry_status ferry_device_describe(int ordinal, ferry_device_info* info, size_t size);
/* Keeps this thread on the allowed CPUs of the device's NUMA node. */
ferry_status ferry_bind_near(int ordinal);

/* Ranks */

typedef struct ferry_comm ferry_comm;

/* The ordinal that stands for the host. */
enum { FERRY_HOST = -1 };

ferry_status ferry_comm_self(ferry_comm** comm);
/* Collective. All processes of the launch; starts MPI if that takes it. */
ferry_status ferry_comm_world(ferry_comm** comm);
/* Collective. `handle` is MPI_Comm_c2f(comm). Destroy the result before MPI_Finalize. */
ferry_status ferry_comm_from_mpi(int handle, ferry_comm** comm);
/* Collective. Fills `ranks` with `count` ranks of a new group, one for each thread. */
ferry_status ferry_comm_split_threads(const ferry_comm* comm, int count, ferry_comm** ranks);
void ferry_comm_destroy(ferry_comm* comm);

/* These give -1 for a null handle. */
int ferry_comm_rank(const ferry_comm* comm);
int ferry_comm_size(const ferry_comm* comm);
int ferry_comm_local_rank(const ferry_comm* comm);
int ferry_comm_local_size(const ferry_comm* comm);
int ferry_comm_node_count(const ferry_comm* comm);

ferry_status ferry_comm_barrier(const ferry_comm* comm);
/* Collective. Every rank gives `bytes` of host data, and `all` takes them in rank order. */
ferry_status ferry_comm_all_gather(const ferry_comm* comm, const void* mine, size_t bytes,
                                   void* all);
/* Collective. Copies `bytes` of host data from the rank `root` to all others. */
ferry_status ferry_comm_broadcast(const ferry_comm* comm, void* data, size_t bytes, int root);
/* Prints the message once and ends every process. */
void ferry_comm_abort(const ferry_comm* comm, const char* message, int status);

/* Collective. This rank's GPU, or FERRY_HOST if it sees none and `require_gpu` is 0. `sharers`,
 * which may be null, is the number of ranks on that GPU. */
ferry_status ferry_place(const ferry_comm* comm, int require_gpu, int* ordinal, int* sharers);

/* Contexts, memory and streams. A context on FERRY_HOST needs no GPU: its "device" and "pinned"
 * memory is ordinary memory, and its streams do their work at once. */

typedef struct ferry_context ferry_context;
typedef struct ferry_stream ferry_stream;

/* The device's primary context, which the CUDA runtime, OpenACC and OpenMP use too. */
ferry_status ferry_context_create(int ordinal, ferry_context** context);
/* Frees the memory that is still allocated from it. */
void ferry_context_destroy(ferry_context* context);
/* Directs this thread's own CUDA calls to the context's device. */
ferry_status ferry_context_make_current(const ferry_context* context);

ferry_status ferry_device_allocate(ferry_context* context, size_t bytes, void** memory);
ferry_status ferry_pinned_allocate(ferry_context* context, size_t bytes, void** memory);
/* Page-locks the caller's own array. */
ferry_status ferry_pin(ferry_context* context, void* memory, size_t bytes);
/* Undoes any of the three. */
ferry_status ferry_release(ferry_context* context, void* memory);

ferry_status ferry_stream_create(const ferry_context* context, ferry_stream** stream);
/* Wraps the caller's cudaStream_t, which must outlive the result. */
ferry_status ferry_stream_borrow(const ferry_context* context, void* native, ferry_stream** stream);
void ferry_stream_destroy(ferry_stream* stream);
void* ferry_stream_native(const ferry_stream* stream);
ferry_status ferry_stream_synchronize(const ferry_stream* stream);

/* Queues a copy in any direction. */
ferry_status ferry_copy(const ferry_stream* stream, void* to, const void* from, size_t bytes);
ferry_status ferry_copy_strided(const ferry_stream* stream, void* to, size_t to_pitch,
                                const void* from, size_t from_pitch, size_t bytes, size_t count);
/* Pipelined copies for ordinary host memory. They return when the data has arrived. */
ferry_status ferry_upload(ferry_stream* stream, void* device, const void* host, size_t bytes);
ferry_status ferry_download(ferry_stream* stream, void* host, const void* device, size_t bytes);

/* Events. An event is a point in a stream; one that was never recorded counts as done. */

typedef struct ferry_event ferry_event;

ferry_status ferry_event_create(const ferry_context* context, ferry_event** event);
void ferry_event_destroy(ferry_event* event);
/* The stream must be of the event's context. */
ferry_status ferry_event_record(ferry_event* event, const ferry_stream* stream);
/* The stream's later work waits for the event's latest record, which may be on another GPU. */
ferry_status ferry_stream_wait(const ferry_stream* stream, const ferry_event* event);
ferry_status ferry_event_synchronize(const ferry_event* event);
ferry_status ferry_event_done(const ferry_event* event, int* done);
/* Waits for both events, and gives the time between them on the device's clock. */
ferry_status ferry_event_seconds(const ferry_event* start, const ferry_event* end, double* seconds);

/* Kernels, for languages whose compiler has none */

typedef struct ferry_kernel ferry_kernel;

/* `file` holds a cubin, a fatbin or PTX. */
ferry_status ferry_kernel_load(const ferry_context* context, const char* file, const char* name,
                               ferry_kernel** kernel);
void ferry_kernel_destroy(ferry_kernel* kernel);
/* `arguments` points at each argument in turn. */
ferry_status ferry_kernel_launch(const ferry_kernel* kernel, const ferry_stream* stream,
                                 const int grid[3], const int block[3], void* const* arguments,
                                 int count);

/* Exchanges. Making and destroying these objects is collective. An array of plans or buffers has
 * one entry for each of this rank's endpoints. */

typedef struct ferry_fabric ferry_fabric;
typedef struct ferry_exchange ferry_exchange;
typedef struct ferry_window ferry_window;
typedef struct ferry_signal ferry_signal;

/* The peer of a block or a subarray that goes nowhere, like MPI_PROC_NULL. */
enum { FERRY_NO_PEER = -32768 };

/* `count` runs of `bytes`, whose starts lie `pitch` apart, to or from the endpoint `peer`. */
typedef struct ferry_block {
  int peer;
  void* data;
  size_t bytes;
  size_t count;
  size_t pitch;
} ferry_block;

/* An endpoint's n-th send to a peer meets the peer's n-th receive from it. */
typedef struct ferry_plan {
  const ferry_stream* stream;
  const ferry_block* sends;
  const ferry_block* receives;
  int send_count;
  int receive_count;
} ferry_plan;

typedef struct ferry_signal_plan {
  const ferry_stream* stream;
  const int* peers;
  int peer_count;
} ferry_signal_plan;

/* Endpoints are numbered through the ranks in order. `transport` is "auto" (or null), "p2p",
 * "ipc", "mpi", "nccl" or "staged". "auto:" followed by a value of FERRY_TRANSPORT, as in
 * "auto:fastest", steers the choice. */
ferry_status ferry_fabric_create(const ferry_comm* comm, ferry_context* const* endpoints, int count,
                                 const char* transport, ferry_fabric** fabric);
void ferry_fabric_destroy(ferry_fabric* fabric);
int ferry_fabric_size(const ferry_fabric* fabric);
int ferry_fabric_first_local(const ferry_fabric* fabric);
/* The name of the route between two endpoints, or null if there are no such endpoints.
 * ferry_exchange_path tells which one a given exchange takes. */
const char* ferry_fabric_transport(const ferry_fabric* fabric, int from, int to);
/* Moves the started exchanges on without waiting. Worth calling during long host work. */
ferry_status ferry_fabric_progress(const ferry_fabric* fabric);
/* As ferry_stream_synchronize, but fails if a peer does or the timeout passes. */
ferry_status ferry_fabric_synchronize(const ferry_fabric* fabric, const ferry_stream* stream);

ferry_status ferry_exchange_create(const ferry_fabric* fabric, const ferry_plan* plans,
                                   ferry_exchange** exchange);
void ferry_exchange_destroy(ferry_exchange* exchange);
ferry_status ferry_exchange_start(ferry_exchange* exchange);
/* Starts on one of the buffers or arrays that this rank's first plan lists. */
ferry_status ferry_exchange_start_on(ferry_exchange* exchange, const void* buffer);
ferry_status ferry_exchange_finish(ferry_exchange* exchange);
/* Why a CUDA graph cannot capture the exchange, or "" if it can. */
const char* ferry_exchange_capture_obstacle(const ferry_exchange* exchange);

ferry_status ferry_window_create(const ferry_fabric* fabric, void* const* buffers,
                                 ferry_window** window);
void ferry_window_destroy(ferry_window* window);
/* The address of `owner`'s buffer for `viewer`; null unless their transport is p2p or ipc. */
ferry_status ferry_window_pointer(const ferry_window* window, int viewer, int owner,
                                  void** pointer);

ferry_status ferry_signal_create(const ferry_fabric* fabric, const ferry_signal_plan* plans,
                                 ferry_signal** signal);
void ferry_signal_destroy(ferry_signal* signal);
ferry_status ferry_signal_post(ferry_signal* signal);
ferry_status ferry_signal_wait(ferry_signal* signal);

/* Paths. Their texts last as long as the exchange, and those of a fallback until the next exchange
 * is made. */

typedef struct ferry_path {
  int from;
  int to;
  int packed; /* The blocks travel as one message that ferry packs. */
  const char* transport;
  const char* reason;
} ferry_path;

/* A transport that would have been used, and why it is not. */
typedef struct ferry_fallback {
  const char* transport;
  const char* reason;
} ferry_fallback;

/* The transports that this rank's part of the exchange takes, such as "ipc" or "ipc,nccl". */
const char* ferry_exchange_transports(const ferry_exchange* exchange);
/* The paths that begin or end at this rank's endpoints. */
int ferry_exchange_path_count(const ferry_exchange* exchange);
ferry_status ferry_exchange_path(const ferry_exchange* exchange, int index, ferry_path* path);
int ferry_fabric_fallback_count(const ferry_fabric* fabric);
ferry_status ferry_fabric_fallback(const ferry_fabric* fabric, int index, ferry_fallback* fallback);

/* Subarrays and halos. The first axis is the one whose elements are adjacent in memory, so the
 * array a[nz][ny][nx] has the extents {nx, ny, nz}. */

enum { FERRY_AXIS_LIMIT = 7 };

/* A box inside the array at `data`. With no axes it is `element_bytes` contiguous bytes. It meets
 * only a subarray with the same tag. */
typedef struct ferry_subarray {
  int peer;
  int tag;
  void* data;
  size_t element_bytes;
  int axes;
  size_t extents[FERRY_AXIS_LIMIT];
  size_t start[FERRY_AXIS_LIMIT];
  size_t size[FERRY_AXIS_LIMIT];
} ferry_subarray;

/* A code that swaps arrays lists them in `buffers`, and puts all subarrays in the first. */
typedef struct ferry_subarray_plan {
  const ferry_stream* stream;
  const ferry_subarray* sends;
  const ferry_subarray* receives;
  int send_count;
  int receive_count;
  void* const* buffers;
  int buffer_count;
} ferry_subarray_plan;

ferry_status ferry_exchange_create_subarrays(const ferry_fabric* fabric,
                                             const ferry_subarray_plan* plans,
                                             ferry_exchange** exchange);

/* A Cartesian grid that is cut into a box for each endpoint. Making one is not collective. */
typedef struct ferry_grid ferry_grid;

typedef struct ferry_axis {
  size_t points; /* In the whole grid, without halos. */
  int ranks;     /* The number of parts that the axis is cut into; 0 lets ferry choose. */
  size_t halo;   /* The width of the halo on either side, in points. */
  int periodic;
} ferry_axis;

/* Options of a grid: halos include edges and corners; ranks count along the last axis first. */
enum { FERRY_CORNERS = 1, FERRY_LAST_AXIS_FIRST = 2 };

typedef struct ferry_subdomain {
  size_t elements;                  /* In the endpoint's array. */
  size_t first[FERRY_AXIS_LIMIT];   /* The index in the whole grid of the first point it owns. */
  size_t size[FERRY_AXIS_LIMIT];    /* The points that it owns. */
  size_t extents[FERRY_AXIS_LIMIT]; /* Its array: the points that it owns and both halos. */
  int axes;
  int ranks[FERRY_AXIS_LIMIT];
  int position[FERRY_AXIS_LIMIT];
} ferry_subdomain;

/* An endpoint's array, or all those that a code swaps. */
typedef struct ferry_halo_plan {
  const ferry_stream* stream;
  void* const* arrays;
  int array_count;
} ferry_halo_plan;

ferry_status ferry_grid_create(const ferry_axis* axes, int count, int endpoints, int options,
                               ferry_grid** grid);
void ferry_grid_destroy(ferry_grid* grid);
ferry_status ferry_grid_subdomain(const ferry_grid* grid, int endpoint, ferry_subdomain* subdomain);
/* The endpoint `steps` further along an axis, or FERRY_NO_PEER beyond an edge. */
ferry_status ferry_grid_neighbour(const ferry_grid* grid, int endpoint, int axis, int steps,
                                  int* neighbour);
/* Collective. The exchange that fills the halos of every endpoint's array. */
ferry_status ferry_halo_create(const ferry_fabric* fabric, const ferry_grid* grid,
                               size_t element_bytes, const ferry_halo_plan* plans,
                               ferry_exchange** exchange);

/* Reductions. They are collective, and every rank gets the same bits. */

typedef struct ferry_reduction ferry_reduction;

enum { FERRY_FLOAT32 = 0, FERRY_FLOAT64 = 1, FERRY_INT32 = 2, FERRY_INT64 = 3 };
enum { FERRY_SUM = 0, FERRY_MINIMUM = 1, FERRY_MAXIMUM = 2 };

/* `output` may be `input`. */
typedef struct ferry_reduction_plan {
  const ferry_stream* stream;
  const void* input;
  void* output;
} ferry_reduction_plan;

/* Replaces each of `count` values in host memory with its reduction over the ranks. */
ferry_status ferry_comm_all_reduce(const ferry_comm* comm, void* values, size_t count, int type,
                                   int operation);
/* A reduction of values in the endpoints' memory, which runs in the order of their streams. */
ferry_status ferry_reduction_create(const ferry_fabric* fabric, const ferry_reduction_plan* plans,
                                    size_t count, int type, int operation,
                                    ferry_reduction** reduction);
void ferry_reduction_destroy(ferry_reduction* reduction);
ferry_status ferry_reduction_run(ferry_reduction* reduction);

/* Storage */

typedef struct ferry_file ferry_file;

typedef enum ferry_access { FERRY_READ = 0, FERRY_UPDATE = 1, FERRY_CREATE = 2 } ferry_access;

/* `access` is a ferry_access. `mode` is "auto" (or null), "gds", "cufile" or "staged". */
ferry_status ferry_file_open(const ferry_context* context, const char* name, int access,
                             const char* mode, ferry_file** file);
void ferry_file_close(ferry_file* file);
/* They start after the work in `stream`, and return when complete. */
ferry_status ferry_file_read(ferry_file* file, const ferry_stream* stream, void* device,
                             size_t bytes, int64_t offset);
ferry_status ferry_file_write(ferry_file* file, const ferry_stream* stream, const void* device,
                              size_t bytes, int64_t offset);

/* Reads and writes of a list of ranges, which lie one after another in memory. */
typedef struct ferry_file_range {
  int64_t offset;
  size_t bytes;
} ferry_file_range;
ferry_status ferry_file_read_ranges(ferry_file* file, const ferry_stream* stream, void* device,
                                    const ferry_file_range* ranges, int count);
ferry_status ferry_file_write_ranges(ferry_file* file, const ferry_stream* stream,
                                     const void* device, const ferry_file_range* ranges, int count);

/* These return at once. With FERRY_IN_STREAM as `order`, the stream's later work waits for the
 * transfer; with FERRY_BACKGROUND nothing does. `request` may be null. */
typedef struct ferry_request ferry_request;
enum { FERRY_BACKGROUND = 0, FERRY_IN_STREAM = 1 };
ferry_status ferry_file_start_read(ferry_file* file, const ferry_stream* stream, void* device,
                                   const ferry_file_range* ranges, int count, int order,
                                   ferry_request** request);
ferry_status ferry_file_start_write(ferry_file* file, const ferry_stream* stream,
                                    const void* device, const ferry_file_range* ranges, int count,
                                    int order, ferry_request** request);
ferry_status ferry_request_done(const ferry_request* request, int* done);
/* Gives the transfer's own status. */
ferry_status ferry_request_wait(const ferry_request* request);
/* The transfer goes on. */
void ferry_request_destroy(ferry_request* request);

/* Registers device memory with cuFile, for this file and all others. Destroy the registration
 * before the memory is freed. Its reason is empty if it is active, and otherwise says why not. */
typedef struct ferry_registration ferry_registration;
ferry_status ferry_file_register(const ferry_file* file, void* device, size_t bytes,
                                 ferry_registration** registration);
const char* ferry_registration_reason(const ferry_registration* registration);
void ferry_registration_destroy(ferry_registration* registration);

ferry_status ferry_file_size(const ferry_file* file, int64_t* bytes);
/* Waits for all requests and for the disk. It fails if a request did that nobody has waited for. */
ferry_status ferry_file_flush(const ferry_file* file);
/* "direct", "compat", "staged" or "unknown", and why it is not direct. */
const char* ferry_file_path(const ferry_file* file);
const char* ferry_file_reason(const ferry_file* file);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*) */

#endif
