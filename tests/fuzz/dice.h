// Seeded choices, loaded toward the values at which code goes wrong: zero, the
// neighbours of the old value, the widths of vectors, and the ends of types.

#ifndef TARN_TESTS_FUZZ_DICE_H_
#define TARN_TESTS_FUZZ_DICE_H_

#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <random>
#include <string>

#include "engine/tensor/dtype.h"
#include "engine/tensor/shape.h"

namespace tarn::test {

class Dice {
 public:
  explicit Dice(uint64_t seed) : random_(seed) {}

  int Below(int64_t count) { return static_cast<int>(random_() % count); }
  bool OneIn(int count) { return Below(count) == 0; }
  template <class T>
  T OneOf(std::initializer_list<T> choices) {
    return choices.begin()[Below(std::ssize(choices))];
  }
  // Null if there is none.
  template <class List>
  auto* AnyOf(List& list) {
    return list.empty() ? nullptr : &list[Below(list.size())];
  }

  int64_t Extreme();
  int64_t IntegerFor(int64_t old);
  int64_t SizeFor(int64_t old);  // Not negative.
  float RealFor(float old);
  DType Type();

  // `count` elements, all of one temper: zeros, small numbers or extreme ones.
  std::string Elements(DType dtype, int64_t count);
  void ChangeOneElement(DType dtype, std::string& bytes);

  // Drops, repeats or swaps entries of a protobuf list.
  template <class List>
  void Rearrange(List& list) {
    if (list.empty()) return;
    const int index = Below(list.size());
    if (OneIn(3)) {
      list.erase(list.begin() + index);
    } else if (OneIn(2)) {
      list.Add(typename List::value_type(list[index]));
    } else {
      list.SwapElements(index, Below(list.size()));
    }
  }

  // Changes one entry of a protobuf list of integers, all, or their count.
  template <class List>
  void ChangeIntegers(List& list) {
    if (list.empty()) {
      list.Resize(OneOf({1, 1, 1, 2, 3, 4}), IntegerFor(1));
    } else if (OneIn(5)) {
      Rearrange(list);
    } else if (OneIn(4)) {
      const int64_t value = IntegerFor(list[0]);
      for (int64_t& entry : list) entry = value;
    } else {
      int64_t& entry = *AnyOf(list);
      entry = IntegerFor(entry);
    }
  }

  template <class List>
  void ChangeReals(List& list) {
    if (list.empty()) {
      list.Resize(1 + Below(4), RealFor(1));
    } else if (OneIn(4)) {
      Rearrange(list);
    } else {
      float& entry = *AnyOf(list);
      entry = RealFor(entry);
    }
  }

 private:
  std::mt19937_64 random_;
};

// One change for all the tensors of a model, so that they still fit together:
// every 3 becomes a 0, say, or every tensor of rank 4 loses an axis.
class ShapeChange {
 public:
  // `example` is the shape of one of them.
  ShapeChange(Dice& dice, DimsView example);

  template <class List>
  void ApplyTo(List& dims) const {
    const Dims changed = Changed(Dims(dims.begin(), dims.end()));
    dims.Assign(changed.begin(), changed.end());
  }
  Dims Changed(Dims dims) const;

 private:
  enum class Kind : uint8_t { kSize, kAxis, kHollow, kInsert, kErase };

  Kind kind_ = Kind::kInsert;
  size_t rank_;
  size_t axis_ = 0;
  size_t empty_axis_ = 0;
  int64_t old_size_ = 1;
  int64_t new_size_ = 1;
};

// Repeats or cuts `bytes` to the size of a tensor, unless that is large.
void FitElements(DType dtype, DimsView dims, std::string& bytes);

}  // namespace tarn::test

#endif  // TARN_TESTS_FUZZ_DICE_H_
