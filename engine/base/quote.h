// Names come from model files, and must stay text wherever they are printed.

#ifndef TARN_ENGINE_BASE_QUOTE_H_
#define TARN_ENGINE_BASE_QUOTE_H_

#include <string>

#include "absl/strings/string_view.h"

namespace tarn {

// `text` with backslashes, double quotes, control characters (C1 and
// bidirectional overrides included) and malformed UTF-8 written as C escapes.
std::string Escape(absl::string_view text);

// The same between double quotes.
std::string Quote(absl::string_view text);

}  // namespace tarn

#endif  // TARN_ENGINE_BASE_QUOTE_H_
