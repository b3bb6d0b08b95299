// A flatbuffer's lists and strings, any of which may be absent.

#ifndef TARN_ENGINE_IO_TFLITE_LISTS_H_
#define TARN_ENGINE_IO_TFLITE_LISTS_H_

#include <cstdint>
#include <cstring>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "engine/base/status.h"
#include "engine/tensor/shape.h"
#include "flatbuffers/flatbuffers.h"

namespace tarn::tflite {

template <class T>
int64_t Length(const flatbuffers::Vector<T>* list) {
  return list == nullptr ? 0 : list->size();
}

// For a loop.
template <class T>
const flatbuffers::Vector<T>& Each(const flatbuffers::Vector<T>* list) {
  static constexpr flatbuffers::uoffset_t kEmpty[2] = {};
  return list != nullptr
             ? *list
             : *reinterpret_cast<const flatbuffers::Vector<T>*>(kEmpty);
}

inline absl::string_view Text(const flatbuffers::String* text) {
  if (text == nullptr) return {};
  return {text->c_str(), text->size()};
}

// The verifier holds a list to four-byte alignment only, whatever its elements.
template <class T>
Dims ToInts(const flatbuffers::Vector<T>* list) {
  Dims ints;
  for (int64_t i = 0; i < Length(list); ++i) {
    T value;
    std::memcpy(&value, list->Data() + i * sizeof(T), sizeof(T));
    ints.push_back(flatbuffers::EndianScalar(value));
  }
  return ints;
}

// An entry by an index that the file states. `what` is in the singular.
template <class Table>
absl::StatusOr<const Table*> Entry(
    const flatbuffers::Vector<flatbuffers::Offset<Table>>* list, int64_t index,
    absl::string_view what) {
  if (index >= 0 && index < Length(list)) return list->Get(index);
  return Invalid("the file is damaged: it names ", what, " ", index,
                 ", but has ", Length(list));
}

}  // namespace tarn::tflite

#endif  // TARN_ENGINE_IO_TFLITE_LISTS_H_
