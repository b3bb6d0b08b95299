/* Prints when someone speaks: listen SILERO.onnx <SAMPLES
 * The samples are floats, of one channel at 16 kHz. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tarn/tarn.h>

/* Silero takes 32 ms at a time, after the last samples of the frame before. */
enum { RATE = 16000, FRAME = 512, OVERLAP = 64 };

static void fail(const char* message) {
  fprintf(stderr, "listen: %s\n", message);
  exit(1);
}

static void check(tarn_status status) {
  if (status != TARN_OK) fail(tarn_last_error());
}

static const int64_t rate = RATE;

static tarn_plan* plan_stream(const tarn_model* model) {
  const int64_t sound_shape[] = {1, OVERLAP + FRAME};
  const int64_t state_shape[] = {2, 1, 128};
  tarn_bindings* bindings;
  tarn_plan* plan;
  check(tarn_bindings_create(&bindings));
  check(tarn_bindings_set_shape(bindings, "input", sound_shape, 2));
  check(tarn_bindings_set_shape(bindings, "state", state_shape, 3));
  /* The rate chooses between two networks. */
  check(tarn_bindings_set_value(bindings, "sr", TARN_I64, NULL, 0, &rate,
                                sizeof rate));
  check(tarn_bindings_set_state(bindings, "stateN", "state"));
  check(tarn_plan_create(model, bindings, &plan));
  tarn_bindings_destroy(bindings);
  return plan;
}

int main(int argc, char** argv) {
  if (argc != 2) fail("give Silero's model, and samples on standard input");

  tarn_model* model;
  tarn_session* session;
  check(tarn_model_load_file(argv[1], NULL, &model));
  tarn_plan* plan = plan_stream(model);
  check(tarn_session_create(plan, NULL, &session));

  float sound[OVERLAP + FRAME] = {0};
  float probability;
  const tarn_input inputs[] = {{sound, sizeof sound}, {&rate, sizeof rate}};
  const tarn_output output = {&probability, sizeof probability};
  int is_speech = 0;
  double seconds = 0;
  while (fread(sound + OVERLAP, sizeof(float), FRAME, stdin) == FRAME) {
    check(tarn_session_run(session, inputs, 2, &output, 1));
    /* Two thresholds, so that a doubtful frame changes nothing. */
    if (is_speech ? probability < 0.35F : probability > 0.5F) {
      is_speech = !is_speech;
      printf("%7.2f s  %s\n", seconds, is_speech ? "speech" : "silence");
      fflush(stdout);
    }
    memcpy(sound, sound + FRAME, OVERLAP * sizeof(float));
    seconds += (double)FRAME / RATE;
  }

  tarn_session_destroy(session);
  tarn_plan_destroy(plan);
  tarn_model_destroy(model);
  return 0;
}
