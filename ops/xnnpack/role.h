// What XNNPACK does in this build.

#ifndef TARN_OPS_XNNPACK_ROLE_H_
#define TARN_OPS_XNNPACK_ROLE_H_

namespace tarn::xnnpack {

// False under --config=no_xnnpack. Code that needs XNNPACK is then not linked,
// and may be named only under `if constexpr (kIsBuilt)`.
#ifdef TARN_NO_XNNPACK
inline constexpr bool kIsBuilt = false;
#else
inline constexpr bool kIsBuilt = true;
#endif

// Whether it runs convolutions and fully connected layers by default. On Arm64
// it has assembly for each kind of core; on x86-64 Tarn's kernels are faster.
#ifdef __aarch64__
inline constexpr bool kLeads = kIsBuilt;
#else
inline constexpr bool kLeads = false;
#endif

}  // namespace tarn::xnnpack

#endif  // TARN_OPS_XNNPACK_ROLE_H_
