#include "ops/elementwise/widen.h"

namespace tarn {
namespace {

template <class Wide>
void WidenTo(ElementRun from, Wide* to) {
  VisitDType(from.dtype, [&]<class T>(T) {
    // A caller's bool may be any byte, which C++ must not see as a bool.
    constexpr bool kIsBool = std::is_same_v<T, bool>;
    using Stored = std::conditional_t<kIsBool, uint8_t, T>;
    const Stored* elements = static_cast<const Stored*>(from.data) + from.first;
    for (int64_t i = 0; i < from.count; ++i) {
      to[i] = Convert<Wide>(static_cast<T>(elements[i * from.step]));
    }
  });
}

template <class Wide>
void NarrowFrom(const Wide* from, ElementRun to) {
  VisitDType(to.dtype, [&]<class T>(T) {
    T* elements = static_cast<T*>(to.data) + to.first;
    for (int64_t i = 0; i < to.count; ++i) {
      elements[i * to.step] = Convert<T>(from[i]);
    }
  });
}

}  // namespace

void Widen(const ElementRun& from, double* to) { WidenTo(from, to); }
void Widen(const ElementRun& from, int64_t* to) { WidenTo(from, to); }
void Widen(const ElementRun& from, uint64_t* to) { WidenTo(from, to); }

void Narrow(const double* from, const ElementRun& to) { NarrowFrom(from, to); }
void Narrow(const int64_t* from, const ElementRun& to) { NarrowFrom(from, to); }
void Narrow(const uint64_t* from, const ElementRun& to) {
  NarrowFrom(from, to);
}

}  // namespace tarn
