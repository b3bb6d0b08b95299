#ifndef TARN_TESTS_SUPPORT_ALLOCATION_COUNT_H_
#define TARN_TESTS_SUPPORT_ALLOCATION_COUNT_H_

#include <cstdint>

namespace tarn::test {

// How many times any thread of this program has asked for heap memory. It
// counts below operator new, so C libraries such as XNNPACK are included.
int64_t AllocationCount();

}  // namespace tarn::test

#endif  // TARN_TESTS_SUPPORT_ALLOCATION_COUNT_H_
