#include "tools/cli/workload/first_notices.h"

#include "engine/base/quote.h"
#include "tools/cli/print/console.h"

namespace tarn {

void FirstNotices::Tell(const Workload& workload,
                        absl::Span<const Notice> notices) {
  for (const auto& [path, text, is_about_picture] : notices) {
    if (IsNew(is_about_picture ? "a picture" : text)) {
      Note(Escape(path), ": ", text);
    }
  }
  // No error, as other runs may have pictures.
  if (workload.LeavesPictureFlagsUnused(notices) && IsNew("an array")) {
    Note(kPictureFlags, " apply to pictures, not to arrays");
  }
}

}  // namespace tarn
