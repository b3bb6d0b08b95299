/* Tarn's C API (C99). All of it is public: a program built against one release
 * keeps working, unchanged, with every later library. See docs/embedding.md.
 *
 *   model    A graph and its weights.              Any number of threads.
 *   plan     A model decided for one set of shapes. Any number of threads.
 *   session  A plan with memory to run in.          One thread at a time.
 *
 * Handles. Each keeps alive what it needs, so destroy them in any order.
 * Destroying NULL does nothing. A pointer that a handle gives is valid until
 * that handle is destroyed.
 *
 * Errors. A function that can fail returns a tarn_status, and leaves NULL in
 * its result if it does. Nothing aborts, throws or prints.
 *
 * Options. Start a struct from its TARN_..._INIT, which sets `struct_size` and
 * leaves zeros, and zero always means the default. Later releases add fields
 * at the end. NULL stands for all the defaults.
 */

#ifndef TARN_TARN_H_
#define TARN_TARN_H_

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Rises with each release that adds to this header. */
#define TARN_API_VERSION 5

/* ---- The library ---- */

/* Such as "0.1.0". */
const char* tarn_version(void);

/* What kernels use here: "avx512", "avx2", "sse4" or "neon". */
const char* tarn_instruction_set(void);

/* A good value for `threads` on a phone: how many of the cores that this thread
 * may use are not little ones. Where all are alike, that is all of them. From 1
 * to 256. */
int32_t tarn_fast_core_count(void);

typedef enum tarn_status {
  TARN_OK = 0,
  /* The model, an input or an argument breaks a rule. */
  TARN_ERROR_INVALID = 1,
  TARN_ERROR_NOT_FOUND = 2,
  /* Legal, but not for this release or this build. */
  TARN_ERROR_UNSUPPORTED = 3,
  /* Out of memory or threads, or past one of the limits. */
  TARN_ERROR_EXHAUSTED = 4,
  TARN_ERROR_CANCELLED = 5,
  TARN_ERROR_INTERNAL = 6,
  /* A size has passed its bound; see tarn_session_exceeded_bound. */
  TARN_ERROR_PAST_BOUND = 7,
  TARN_STATUS_FORCE_32_BITS = 0x7fffffff
} tarn_status;

/* "ok", "invalid" and so on. */
const char* tarn_status_name(tarn_status status);

/* What went wrong in this thread's last failed call, in UTF-8. It names the
 * file, the node or the tensor, the rule and the values. Never NULL; valid
 * until the thread's next failure. */
const char* tarn_last_error(void);

typedef enum tarn_log_level {
  TARN_LOG_INFO = 0,    /* A plan's size, and any step on a slow kernel. */
  TARN_LOG_WARNING = 1, /* What is odd about a model, but no obstacle. */
  TARN_LOG_ERROR = 2,   /* The message of each failure. */
  TARN_LOG_FORCE_32_BITS = 0x7fffffff
} tarn_log_level;

typedef void (*tarn_log_function)(void* context, tarn_log_level level,
                                  const char* message);

/* Routes the process's log; NULL, the default, drops it. `function` gets one
 * message at a time, on the thread that caused it. Once this returns, the
 * previous function is not called again. */
void tarn_set_log(tarn_log_function function, void* context);

/* ---- Tensors ---- */

typedef enum tarn_dtype {
  TARN_F32 = 0,
  TARN_F64 = 1,
  TARN_F16 = 2,
  TARN_BF16 = 3,
  TARN_I8 = 4,
  TARN_I16 = 5,
  TARN_I32 = 6,
  TARN_I64 = 7,
  TARN_U8 = 8,
  TARN_U16 = 9,
  TARN_U32 = 10,
  TARN_U64 = 11,
  TARN_BOOL = 12, /* One byte, 0 or 1. */
  TARN_DTYPE_FORCE_32_BITS = 0x7fffffff
} tarn_dtype;

/* "f32" and 4, and so on; NULL and 0 for what is no type. */
const char* tarn_dtype_name(tarn_dtype dtype);
size_t tarn_dtype_size(tarn_dtype dtype);

/* An input or an output. Its elements are dense and row-major. Only the library
 * makes these, so the struct may grow. */
typedef struct tarn_tensor_info {
  const char* name;
  tarn_dtype dtype;
  int32_t rank;                 /* -1 if even that is open. */
  const int64_t* shape;         /* -1 for an open dimension. */
  const char* const* dim_names; /* For each axis; NULL unless open and named. */
  size_t bytes;                 /* 0 while anything is open and unbounded. */
  /* A quantized tensor stands for (integer - zero_point) * scale. The scale of
   * any other is 0. */
  float scale;
  int32_t zero_point;
  /* In a plan, an open dimension has a bound: this is the largest shape, and
   * `bytes` counts that. NULL for any other tensor. */
  const int64_t* max_shape;
} tarn_tensor_info;

/* ---- Models ---- */

typedef struct tarn_model tarn_model;

typedef struct tarn_load_options {
  size_t struct_size;
  /* Not 0: skip the checksums of a .tarn file's weights, and so their reading.
   * The graph is always checked. */
  int64_t trust_weights;
  /* Tensors to give instead of the model's outputs. */
  const char* const* outputs;
  size_t output_count;
  /* What a model may ask for; docs/api.md has the defaults. */
  int64_t max_nodes;
  int64_t max_graph_nesting;
  int64_t max_call_depth;
  int64_t max_folded_bytes;
  int64_t max_folded_flops;
  int64_t max_plan_bytes;
  int64_t max_plan_flops;
  /* Which of a .tflite file's signatures to load, with its names for the inputs
   * and outputs. The default is the first subgraph, with the tensors' names. */
  const char* signature;
  int64_t max_loop_trips; /* One more of the limits. */
} tarn_load_options;

#define TARN_LOAD_OPTIONS_INIT \
  {sizeof(tarn_load_options), 0, NULL, 0, 0, 0, 0, 0, 0, 0, 0, NULL, 0}

/* Reads a .tarn, ONNX or .tflite file, which is mapped and must not change
 * while the model, or a plan or session of it, lives. */
tarn_status tarn_model_load_file(const char* path,
                                 const tarn_load_options* options,
                                 tarn_model** model);

/* The same from memory, which is NOT copied and must live as long. */
tarn_status tarn_model_load_buffer(const void* data, size_t size,
                                   const tarn_load_options* options,
                                   tarn_model** model);

/* The same from `size` bytes of an open file, such as an asset stored in an
 * APK; -1 stands for all that follow `offset`. The descriptor stays yours, and
 * may be closed at once. */
tarn_status tarn_model_load_descriptor(int descriptor, int64_t offset,
                                       int64_t size,
                                       const tarn_load_options* options,
                                       tarn_model** model);

void tarn_model_destroy(tarn_model* model);

/* Here and below, an index past the count gives NULL. */
size_t tarn_model_input_count(const tarn_model* model);
size_t tarn_model_output_count(const tarn_model* model);
const tarn_tensor_info* tarn_model_input(const tarn_model* model, size_t index);
const tarn_tensor_info* tarn_model_output(const tarn_model* model,
                                          size_t index);

/* The names of a classifier's classes, if the file has them. */
size_t tarn_model_label_count(const tarn_model* model);
const char* tarn_model_label(const tarn_model* model, size_t index);

/* Free text that the file holds under `key`, or NULL. */
const char* tarn_model_property(const tarn_model* model, const char* key);

/* ---- Plans ---- */

/* What closes a model's open dimensions. It copies what it is given.
 *
 * An input that has a default (in ONNX, an initializer) is not among a model's
 * inputs, but may be named here. A value alone takes the default's place in the
 * plan. A shape makes it an input of the plan, after the model's own. */
typedef struct tarn_bindings tarn_bindings;

tarn_status tarn_bindings_create(tarn_bindings** bindings);
void tarn_bindings_destroy(tarn_bindings* bindings);

/* By a dimension's name, or as "INPUT:AXIS" if it has none. */
tarn_status tarn_bindings_set_dim(tarn_bindings* bindings, const char* name,
                                  int64_t size);

/* Leaves a size open, up to `bound`. An input's dimension goes by its name, or
 * else as "INPUT:AXIS". tarn_session_exceeded_bound names any other. */
tarn_status tarn_bindings_set_max_dim(tarn_bindings* bindings, const char* name,
                                      int64_t bound);

/* By an input's whole shape. */
tarn_status tarn_bindings_set_shape(tarn_bindings* bindings, const char* input,
                                    const int64_t* shape, size_t rank);

/* By the input itself, where its value decides a shape, as a Reshape's target
 * does. Runs of the plan then accept no other value. */
tarn_status tarn_bindings_set_value(tarn_bindings* bindings, const char* input,
                                    tarn_dtype dtype, const int64_t* shape,
                                    size_t rank, const void* data,
                                    size_t bytes);

/* Makes an output the next run's input; see tarn_state. Neither is then among
 * the plan's own. A `*` in both names stands for the same text. */
tarn_status tarn_bindings_set_state(tarn_bindings* bindings, const char* output,
                                    const char* input);

typedef enum tarn_precision {
  TARN_PRECISION_F32 = 0, /* The default. */
  /* Allows f16 on Arm, and products of bf16 on x86-64, where they are
   * faster. Inputs, outputs and state keep their types. */
  TARN_PRECISION_HALF = 1,
  TARN_PRECISION_FORCE_32_BITS = 0x7fffffff
} tarn_precision;

tarn_status tarn_bindings_set_precision(tarn_bindings* bindings,
                                        tarn_precision precision);

typedef struct tarn_plan tarn_plan;

/* Decides every shape, byte and kernel, and packs the weights unless an earlier
 * plan or the file has. `bindings` may be NULL. */
tarn_status tarn_plan_create(const tarn_model* model,
                             const tarn_bindings* bindings, tarn_plan** plan);
void tarn_plan_destroy(tarn_plan* plan);

/* The model's inputs and outputs, in its order, with nothing unbounded, and
 * without those of the state. Inputs
 * that have a default and were given a shape follow; past them comes NULL. */
const tarn_tensor_info* tarn_plan_input(const tarn_plan* plan, size_t index);
const tarn_tensor_info* tarn_plan_output(const tarn_plan* plan, size_t index);

/* The working memory that a session on `threads` threads will take, or must be
 * lent. 0 if there can be no such session. */
size_t tarn_plan_arena_bytes(const tarn_plan* plan, int32_t threads);

/* The weights, which all its sessions share. So do the other plans of the
 * model. */
size_t tarn_plan_weight_bytes(const tarn_plan* plan);

/* TARN_PRECISION_HALF if the bindings allowed it and this processor has it. */
tarn_precision tarn_plan_precision(const tarn_plan* plan);

/* ---- Sessions ---- */

/* Threads for several sessions, which then take turns. `threads`, from 1 to
 * 256, counts the one that calls tarn_session_run. If the system will not start
 * them all, the result is TARN_ERROR_EXHAUSTED. A pool or session that a forked
 * child inherits works there, on the calling thread alone. */
typedef struct tarn_thread_pool tarn_thread_pool;

tarn_status tarn_thread_pool_create(int32_t threads, tarn_thread_pool** pool);
void tarn_thread_pool_destroy(tarn_thread_pool* pool);

typedef struct tarn_session tarn_session;

typedef struct tarn_session_options {
  size_t struct_size;
  int64_t threads;               /* The default is 1, which starts none. */
  tarn_thread_pool* thread_pool; /* In place of `threads`. */
  /* Your memory to run in: tarn_plan_arena_bytes of it, at any address. It
   * holds nothing between runs, so sessions that never run at once may share
   * it. */
  void* arena;
  size_t arena_bytes;
  /* Not 0: you will ask tarn_session_output for the outputs' shapes after each
   * run. A plan that has bounded outputs gets no session without this. */
  int64_t asks_for_shapes;
  uint64_t seed; /* For random operators. */
} tarn_session_options;

#define TARN_SESSION_OPTIONS_INIT \
  {sizeof(tarn_session_options), 0, NULL, NULL, 0, 0, 0}

tarn_status tarn_session_create(const tarn_plan* plan,
                                const tarn_session_options* options,
                                tarn_session** session);

/* Not while it runs: cancel, and wait for the run to return. */
void tarn_session_destroy(tarn_session* session);

/* The shape that a bounded input has in later runs. At first it is the largest.
 */
tarn_status tarn_session_set_input_shape(tarn_session* session, size_t index,
                                         const int64_t* shape, size_t rank);

/* Your buffers, aligned to their type. An input has exactly its tensor's bytes,
 * and an output at least those of its largest shape. No output may overlap
 * another buffer. */
typedef struct tarn_input {
  const void* data;
  size_t bytes;
} tarn_input;

typedef struct tarn_output {
  void* data;
  size_t bytes;
} tarn_output;

/* Runs on buffers in the model's order. Allocates nothing. After a failure the
 * outputs hold garbage, and the session can run again. */
tarn_status tarn_session_run(tarn_session* session, const tarn_input* inputs,
                             size_t input_count, const tarn_output* outputs,
                             size_t output_count);

/* From any thread: makes one run return TARN_ERROR_CANCELLED. That is the run
 * in progress, which stops before its next step, or else the next run, so a
 * cancel is never lost. Cancels do not add up, and later runs are not affected:
 * if one came too late for the run that you meant, run again. */
void tarn_session_cancel(tarn_session* session);

/* An output as the last run left it. A bounded one lies densely at the start of
 * its buffer. Before the first run, and after a failure, it is the plan's. */
const tarn_tensor_info* tarn_session_output(const tarn_session* session,
                                            size_t index);

/* After TARN_ERROR_PAST_BOUND: the name to give tarn_bindings_set_max_dim for a
 * new plan, and in `needed` the least that will do. Otherwise NULL. */
const char* tarn_session_exceeded_bound(const tarn_session* session,
                                        int64_t* needed);

/* ---- Runners ---- */

/* Runs a model on inputs of any shape. It keeps plans for the shapes that it
 * has met, and plans again if a size passes its bound. So unlike a session it
 * allocates, and it owns its outputs. One thread uses it at a time. */
typedef struct tarn_runner tarn_runner;

/* Every plan has `bindings`, which may be NULL. `options` may lend no arena. */
tarn_status tarn_runner_create(const tarn_model* model,
                               const tarn_bindings* bindings,
                               const tarn_session_options* options,
                               tarn_runner** runner);
void tarn_runner_destroy(tarn_runner* runner);

typedef struct tarn_shaped_input {
  const void* data;
  size_t bytes;
  const int64_t* shape;
  size_t rank;
} tarn_shaped_input;

/* The model's inputs in its order, without those of the state. */
const tarn_tensor_info* tarn_runner_input(const tarn_runner* runner,
                                          size_t index);

/* Takes those. */
tarn_status tarn_runner_run(tarn_runner* runner,
                            const tarn_shaped_input* inputs,
                            size_t input_count);

/* As tarn_session_cancel. */
void tarn_runner_cancel(tarn_runner* runner);

/* The results of the last run, until the next. NULL after a failure. */
const tarn_tensor_info* tarn_runner_output(const tarn_runner* runner,
                                           size_t index);
const void* tarn_runner_output_data(const tarn_runner* runner, size_t index);

/* ---- State ---- */

/* What a session or a runner keeps between runs: the pairs of
 * tarn_bindings_set_state, and a .tflite model's variables. It belongs to its
 * owner, and is not for use during a run. A run that fails or is cancelled
 * leaves it as it was. */
typedef struct tarn_state tarn_state;

tarn_state* tarn_session_state(tarn_session* session);
tarn_state* tarn_runner_state(tarn_runner* runner);

/* Back to the start: zeros, a cache without entries, or a variable's initial
 * value. */
tarn_status tarn_state_reset(tarn_state* state);

/* The entries of the longest cache. */
int64_t tarn_state_length(const tarn_state* state);

/* Keeps the first `length` entries of every cache. */
tarn_status tarn_state_truncate(tarn_state* state, int64_t length);

/* A tensor in its present shape, under the name of its input. */
const tarn_tensor_info* tarn_state_tensor(tarn_state* state, size_t index);

/* These copy a tensor, of exactly so many bytes, and may allocate. */
tarn_status tarn_state_get(tarn_state* state, const char* name, void* data,
                           size_t bytes);
tarn_status tarn_state_set(tarn_state* state, const char* name,
                           const tarn_shaped_input* value);

/* ---- Pictures ---- */

typedef enum tarn_pixel_format {
  TARN_PIXELS_RGBA = 0, /* Android's ARGB_8888. Alpha is ignored. */
  TARN_PIXELS_BGRA = 1, /* Apple's 32BGRA. */
  TARN_PIXELS_RGB = 2,
  TARN_PIXELS_GREY = 3,
  /* A plane of Y, and one of V,U pairs at half the size. */
  TARN_PIXELS_NV21 = 4,
  TARN_PIXELS_NV12 = 5, /* The same with U,V pairs: Apple's 420v and 420f. */
  /* A plane of Y, and one each of U and V at half the size: I420, and Android's
   * YUV_420_888. */
  TARN_PIXELS_YUV420 = 6,
  TARN_PIXELS_FORCE_32_BITS = 0x7fffffff
} tarn_pixel_format;

typedef enum tarn_yuv_range {
  TARN_YUV_FULL_RANGE = 0, /* 0 to 255, as in JPEG and Apple's 420f. */
  /* Y from 16 to 235, and U and V from 16 to 240, as in Apple's 420v. */
  TARN_YUV_VIDEO_RANGE = 1,
  TARN_YUV_RANGE_FORCE_32_BITS = 0x7fffffff
} tarn_yuv_range;

/* The standard whose formulas give RGB. */
typedef enum tarn_yuv_matrix {
  TARN_YUV_BT601 = 0,
  TARN_YUV_BT709 = 1,
  TARN_YUV_MATRIX_FORCE_32_BITS = 0x7fffffff
} tarn_yuv_matrix;

/* A camera frame or a bitmap, with 8 bits a sample. It is read in place, and a
 * plane may end at its last sample. */
typedef struct tarn_image {
  size_t struct_size;
  tarn_pixel_format format;
  int32_t width; /* As it lies in memory. */
  int32_t height;
  /* The degrees clockwise that make it upright: 0, 90, 180 or 270. */
  int32_t rotation;
  const void* pixels;
  size_t bytes;
  size_t row_stride; /* In bytes. By default, rows have no padding. */
  /* The pairs of NV21 and NV12, or the U of YUV420. By default the plane
   * follows the first, within `pixels`. Its stride is by default the first's,
   * rounded up to whole pairs, and half of that if the pixel stride is 1.
   *
   * Android's view of a plane of pairs lacks the last byte. That is accepted
   * here, and the last pair borrows it from a neighbour. YUV420 has no need. */
  const void* chroma;
  size_t chroma_bytes;
  size_t chroma_row_stride;
  /* The V of YUV420, which has U's strides. Give both planes or neither. By
   * default it follows U, within `pixels`. */
  const void* chroma_v;
  size_t chroma_v_bytes;
  /* The bytes from one U to the next in YUV420: 1, the default, or 2. */
  size_t chroma_pixel_stride;
  tarn_yuv_range yuv_range;
  tarn_yuv_matrix yuv_matrix;
} tarn_image;

/* clang-format off */
#define TARN_IMAGE_INIT                                                   \
  {sizeof(tarn_image), TARN_PIXELS_RGBA, 0, 0, 0, NULL, 0, 0, NULL, 0, 0, \
   NULL, 0, 0, TARN_YUV_FULL_RANGE, TARN_YUV_BT601}
/* clang-format on */

/* What becomes of a picture whose proportions are not the input's. */
typedef enum tarn_fit {
  TARN_FIT_CROP = 0,      /* It covers the input, which gets its centre. */
  TARN_FIT_LETTERBOX = 1, /* It lies whole in the middle, between grey bars. */
  TARN_FIT_STRETCH = 2
} tarn_fit;

/* A float input gets (sample / 255 * white - mean) / deviation, for R, G and B;
 * a grey one uses the first of each. A quantized input gets those values
 * through its scale and zero point. But black to white spans the type's range
 * for i8 if the mean and the deviation are left 0, and for u8 if they are the
 * defaults, which are all that a u8 input without a scale takes. */
typedef struct tarn_preprocessing {
  size_t struct_size;
  float mean[3];
  float deviation[3];   /* The default is 1. */
  double crop_fraction; /* Of the shorter side. The default is 1. */
  int32_t fit;          /* A tarn_fit. */
  int32_t bgr;  /* Not 0: blue comes first, in `mean` and `deviation` too. */
  double white; /* The default is 1. */
} tarn_preprocessing;

#define TARN_PREPROCESSING_INIT \
  {sizeof(tarn_preprocessing), {0, 0, 0}, {0, 0, 0}, 0, TARN_FIT_CROP, 0, 0}

/* What the model's file says of its pictures, or NULL. */
const tarn_preprocessing* tarn_model_preprocessing(const tarn_model* model);

/* Turns `image` upright, resizes it until it just covers `input`, crops the
 * centre, normalizes, and writes `input->bytes` bytes to `data`: the very
 * values that `tarn run` makes of that picture. `input` comes from
 * tarn_plan_input, and is [1,C,H,W] or [1,H,W,C] with 1 or 3 channels; the
 * batch axis is optional. */
tarn_status tarn_image_to_tensor(const tarn_image* image,
                                 const tarn_preprocessing* preprocessing,
                                 const tarn_tensor_info* input, void* data,
                                 size_t bytes);

/* The same for a stream of frames, without allocating. A converter keeps its
 * tables and working memory, and makes them anew only when a frame's size,
 * format or rotation is not the last one's. It copies what it is given. One
 * thread uses it at a time. */
typedef struct tarn_image_converter tarn_image_converter;

tarn_status tarn_image_converter_create(const tarn_preprocessing* preprocessing,
                                        const tarn_tensor_info* input,
                                        tarn_image_converter** converter);
void tarn_image_converter_destroy(tarn_image_converter* converter);

tarn_status tarn_image_converter_run(tarn_image_converter* converter,
                                     const tarn_image* image, void* data,
                                     size_t bytes);

/* Where either puts the picture: a point of the input is at
 * (x * scale_x + offset_x, y * scale_y + offset_y) in the upright image. Both
 * count pixels from the top left corner. */
typedef struct tarn_image_mapping {
  double scale_x, scale_y, offset_x, offset_y;
} tarn_image_mapping;

tarn_status tarn_image_get_mapping(const tarn_image* image,
                                   const tarn_preprocessing* preprocessing,
                                   const tarn_tensor_info* input,
                                   tarn_image_mapping* mapping);

#ifdef __cplusplus
}
#endif

#endif /* TARN_TARN_H_ */
