#include "ops/signal/fft.h"

#include <numbers>
#include <utility>

namespace tarn {
namespace {

int64_t LeastFactor(int64_t n) {
  for (int64_t factor = 2; factor * factor <= n; ++factor) {
    if (n % factor == 0) return factor;
  }
  return n;
}

// The standard product calls a library function, to care for infinities.
Complex Times(Complex a, Complex b) {
  return {a.real() * b.real() - a.imag() * b.imag(),
          a.real() * b.imag() + a.imag() * b.real()};
}

}  // namespace

void FillRoots(int64_t length, bool inverse, Complex* roots) {
  const double turn = (inverse ? 2 : -2) * std::numbers::pi;
  for (int64_t k = 0; k < length; ++k) {
    roots[k] = std::polar(
        1.0, turn * static_cast<double>(k) / static_cast<double>(length));
  }
}

const Complex* Transform(int64_t length, const Complex* roots, Complex* data,
                         Complex* spare) {
  // `data` interleaves `stride` sequences that are yet to be transformed. A
  // pass makes `radix` shorter ones of each.
  for (int64_t stride = 1; stride < length;) {
    const int64_t radix = LeastFactor(length / stride);
    const int64_t leg = length / radix;
    for (int64_t first = 0; first < leg; first += stride) {
      for (int64_t k = 0; k < radix; ++k) {
        const Complex twiddle = roots[first * k];
        for (int64_t i = 0; i < stride; ++i) {
          Complex sum = data[first + i];
          for (int64_t j = 1, root = 0; j < radix; ++j) {
            root += k * leg;
            if (root >= length) root -= length;
            sum += Times(data[first + i + j * leg], roots[root]);
          }
          spare[first * radix + k * stride + i] = Times(sum, twiddle);
        }
      }
    }
    std::swap(data, spare);
    stride *= radix;
  }
  return data;
}

int64_t SumOfPrimeFactors(int64_t length) {
  int64_t sum = 0;
  while (length > 1) {
    const int64_t factor = LeastFactor(length);
    sum += factor;
    length /= factor;
  }
  return sum;
}

}  // namespace tarn
