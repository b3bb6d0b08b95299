// A global average in a sandbox that hides /proc or /sys. A real one takes
// privileges, so this program replaces `open`, for itself and for cpuinfo.

#include <linux/fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdarg>
#include <iostream>

#include "absl/strings/match.h"
#include "engine/compiler/model.h"
#include "engine/runtime/session.h"
#include "ops/movement/copy.h"
#include "ops/pooling/family.h"
#include "tests/support/graph_check.h"
#include "tests/support/testing.h"

namespace {

struct Sandbox {
  const char* hidden = nullptr;  // How the hidden paths start.
  int error = 0;                 // Without one, they are empty files.
};
Sandbox sandbox;

}  // namespace

extern "C" int open(const char* path, int flags, ...) {
  if (sandbox.hidden != nullptr && absl::StartsWith(path, sandbox.hidden)) {
    errno = sandbox.error;
    if (sandbox.error != 0) return -1;
    path = "/dev/null";
  }
  va_list rest;
  va_start(rest, flags);
  const int mode = (flags & O_CREAT) != 0 ? va_arg(rest, int) : 0;
  va_end(rest);
  return static_cast<int>(syscall(SYS_openat, AT_FDCWD, path, flags, mode));
}

namespace tarn::test {
namespace {

using testing::ExitedWithCode;

// Prints the kernel, the means and whether the caches have the usual sizes, and
// exits. It needs a process of its own, since the processor is identified only
// once.
[[noreturn]] void AverageIn(Sandbox where) {
  sandbox = where;
  const Catalog catalog = CatalogOf<PoolingFamily, CopyPart<CopyTensor>>();
  constexpr char kText[] = R"(
      input x: f32[1,2,2,2]
      y = Pooling{mode=average, window=[2,2]}(x)
      output y)";
  const auto plan =
      Must(Must(Model::Create(Must(ParseGraph(kText, catalog)), catalog))
               .MakePlan());
  const Tensor x = F32({1, 2, 2, 2}, {1, 2, 3, 4, 10, 20, 30, 40});
  const Tensor y = Must(Must(Session::Create(plan)).Run({x}))[0];
  CacheSizes caches = Target::Host().caches;
  caches.has_fast_memory = false;  // No file tells that.
  std::cerr << KernelNames(*plan) << " gives " << y.data<float>()[0] << " and "
            << y.data<float>()[1] << "; "
            << (caches == CacheSizes() ? "usual" : "known");
  _exit(0);
}

// The pattern's ^ shows that no library has printed a complaint.
TEST(HiddenFiles, ChangeOnlyWhatIsKnownOfTheCaches) {
  for (const char* hidden : {"/proc/", "/sys/"}) {
    for (const int error : {ENOENT, EACCES, 0}) {
      EXPECT_EXIT(AverageIn({hidden, error}), ExitedWithCode(0),
                  "^global_average_xnnpack gives 2.5 and 25; usual$")
          << hidden << " with error " << error;
    }
  }
}

}  // namespace
}  // namespace tarn::test
