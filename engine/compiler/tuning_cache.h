// The kernels that timing chose on a device, kept so that nothing is timed
// twice. Model::MakePlan reads and adds entries; the caller stores the text:
//
//   TuningCache cache(InstructionSet());
//   TARN_RETURN_IF_ERROR(cache.AddText(saved));
//   auto plan = model.MakePlan({}, {.tuning_cache = &cache, .tune = true});
//   saved = cache.ToText();
//
// One cache may serve many models. An entry only ever picks among kernels that
// can run the node, so a wrong one costs time, never the answer.
//
// Public in part: docs/api.md lists the names that must keep working.

#ifndef TARN_ENGINE_COMPILER_TUNING_CACHE_H_
#define TARN_ENGINE_COMPILER_TUNING_CACHE_H_

#include <map>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace tarn {

// Not thread-safe.
class TuningCache {
 public:
  // `device` must tell apart the processors and instruction sets that share a
  // text. Other devices' entries are kept, but not used.
  explicit TuningCache(absl::string_view device);

  // Adds what ToText wrote, in place of entries for the same cases. Text in
  // another version of the format adds nothing; nor does damaged text, which is
  // an error.
  absl::Status AddText(absl::string_view text);

  std::string ToText() const;

 private:
  friend class Tuner;

  struct Entry {
    std::string kernel;
    std::string evidence;  // For people to read.
  };

  std::string device_;
  std::map<std::string, Entry> entries_;
};

}  // namespace tarn

#endif  // TARN_ENGINE_COMPILER_TUNING_CACHE_H_
