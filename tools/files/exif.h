// Cameras store pixels as the sensor lay, with an EXIF tag that says which way
// is up. A model should see what a viewer shows.

#ifndef TARN_TOOLS_FILES_EXIF_H_
#define TARN_TOOLS_FILES_EXIF_H_

#include "absl/strings/string_view.h"
#include "tools/files/picture.h"

namespace tarn {

// Turns and mirrors `picture` as the orientation tag in `exif` asks. `exif`
// starts at its TIFF header. As in viewers, a missing or damaged tag leaves the
// picture as it is.
Picture TurnUpright(Picture picture, absl::string_view exif);

}  // namespace tarn

#endif  // TARN_TOOLS_FILES_EXIF_H_
