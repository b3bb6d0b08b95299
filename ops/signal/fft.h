// The discrete Fourier transform of one sequence, of any length, in f64.
//
// It is Stockham's algorithm: one pass for each prime factor of the length, to
// and fro between two buffers. The time goes with the length times the sum of
// those factors.

#ifndef TARN_OPS_SIGNAL_FFT_H_
#define TARN_OPS_SIGNAL_FFT_H_

#include <complex>
#include <cstdint>

namespace tarn {

using Complex = std::complex<double>;

// Writes the `length` roots of unity, clockwise unless `inverse`.
void FillRoots(int64_t length, bool inverse, Complex* roots);

// Transforms `data` without scaling. Returns `data` or `spare`, whichever holds
// the result.
const Complex* Transform(int64_t length, const Complex* roots, Complex* data,
                         Complex* spare);

int64_t SumOfPrimeFactors(int64_t length);

}  // namespace tarn

#endif  // TARN_OPS_SIGNAL_FFT_H_
