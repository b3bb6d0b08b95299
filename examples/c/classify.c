/* Prints a classifier's score for each class: classify MODEL PICTURE.png */

#include <png.h>
#include <stdio.h>
#include <stdlib.h>
#include <tarn/tarn.h>

static void fail(const char* message) {
  fprintf(stderr, "classify: %s\n", message);
  exit(1);
}

static void check(tarn_status status) {
  if (status != TARN_OK) fail(tarn_last_error());
}

static void* allocate(size_t bytes) {
  void* memory = calloc(bytes, 1);
  if (memory == NULL) fail("out of memory");
  return memory;
}

/* In an app, the pixels would come from a camera or a bitmap. */
static void read_picture(const char* path, const tarn_model* model,
                         const tarn_tensor_info* input, void* tensor) {
  png_image png = {.version = PNG_IMAGE_VERSION};
  if (!png_image_begin_read_from_file(&png, path)) fail(png.message);
  png.format = PNG_FORMAT_RGB;
  const size_t bytes = (size_t)png.width * png.height * 3;
  void* pixels = allocate(bytes);
  if (!png_image_finish_read(&png, NULL, pixels, 0, NULL)) fail(png.message);

  tarn_image image = TARN_IMAGE_INIT;
  image.format = TARN_PIXELS_RGB;
  image.width = (int32_t)png.width;
  image.height = (int32_t)png.height;
  image.pixels = pixels;
  image.bytes = bytes;
  check(tarn_image_to_tensor(&image, tarn_model_preprocessing(model), input,
                             tensor, input->bytes));
  free(pixels);
}

int main(int argc, char** argv) {
  if (argc != 3) fail("give a model and a PNG file");

  tarn_model* model;
  tarn_plan* plan;
  tarn_session* session;
  check(tarn_model_load_file(argv[1], NULL, &model));
  check(tarn_plan_create(model, NULL, &plan));
  check(tarn_session_create(plan, NULL, &session));

  const tarn_tensor_info* in = tarn_plan_input(plan, 0);
  const tarn_tensor_info* out = tarn_plan_output(plan, 0);
  if (!in || !out || out->dtype != TARN_F32) fail("that is no classifier");
  void* tensor = allocate(in->bytes);
  float* scores = allocate(out->bytes);
  read_picture(argv[2], model, in, tensor);

  const tarn_input input = {tensor, in->bytes};
  const tarn_output output = {scores, out->bytes};
  check(tarn_session_run(session, &input, 1, &output, 1));
  for (size_t i = 0; i < out->bytes / sizeof(float); ++i) {
    printf("%zu  %g\n", i, scores[i]);
  }

  free(scores);
  free(tensor);
  tarn_session_destroy(session);
  tarn_plan_destroy(plan);
  tarn_model_destroy(model);
  return 0;
}
