// Camera frames. tests/tools/files holds the resizing to torchvision's.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <random>
#include <vector>

#include "tests/api/c/handles.h"
#include "tests/support/testing.h"

namespace tarn::test {
namespace {

using Bytes = std::vector<uint8_t>;
using testing::ElementsAre;
using testing::FloatNear;
using testing::Pointwise;

tarn_image ImageOf(tarn_pixel_format format, int width, int height,
                   const Bytes& bytes) {
  tarn_image image = TARN_IMAGE_INIT;
  image.format = format;
  image.width = width;
  image.height = height;
  image.pixels = bytes.data();
  image.bytes = bytes.size();
  return image;
}

template <class T>
tarn_status Convert(const tarn_image& image, const Dims& shape,
                    std::vector<T>& values,
                    const tarn_preprocessing* how = nullptr) {
  const tarn_tensor_info input = {.dtype = static_cast<tarn_dtype>(kDTypeOf<T>),
                                  .rank = static_cast<int32_t>(shape.size()),
                                  .shape = shape.data()};
  return tarn_image_to_tensor(&image, how, &input, values.data(),
                              values.size() * sizeof(T));
}

template <class T = uint8_t>
std::vector<T> Converted(const tarn_image& image, const Dims& shape,
                         const tarn_preprocessing* how = nullptr) {
  std::vector<T> values(ElementCount(shape));
  EXPECT_TRUE(Ok(Convert(image, shape, values, how)));
  return values;
}

Bytes RandomBytes(size_t count) {
  std::mt19937 random(count);
  Bytes bytes(count);
  for (uint8_t& byte : bytes) byte = static_cast<uint8_t>(random());
  return bytes;
}

TEST(Image, ReadsEachOrderOfChannelsPastTheRowPadding) {
  const Bytes bytes = {1, 2, 3, 4, 99, 99, 5, 6, 7, 8};
  tarn_image image = ImageOf(TARN_PIXELS_RGBA, 1, 2, bytes);
  image.row_stride = 6;
  EXPECT_THAT(Converted(image, {1, 3, 2, 1}), ElementsAre(1, 5, 2, 6, 3, 7));
  image.format = TARN_PIXELS_BGRA;
  EXPECT_THAT(Converted(image, {1, 2, 1, 3}), ElementsAre(3, 2, 1, 7, 6, 5));
  image.format = TARN_PIXELS_RGB;
  EXPECT_THAT(Converted(image, {2, 1, 3}), ElementsAre(1, 2, 3, 5, 6, 7));
  image.format = TARN_PIXELS_GREY;
  EXPECT_THAT(Converted(image, {2, 1, 3}), ElementsAre(1, 1, 1, 5, 5, 5));
}

TEST(Image, FitsAQuantizedInputThroughItsScale) {
  tarn_load_options options = TARN_LOAD_OPTIONS_INIT;
  options.signature = "serving_default";
  tarn_model* model = nullptr;
  tarn_plan* plan = nullptr;
  ASSERT_TRUE(Ok(
      tarn_model_load_file("tests/tflite/colours.tflite", &options, &model)));
  ASSERT_TRUE(Ok(tarn_plan_create(model, nullptr, &plan)));
  EXPECT_STREQ(tarn_model_output(model, 0)->name, "scores");
  EXPECT_EQ(tarn_model_output(model, 0)->scale, 1.0F / 256);
  EXPECT_EQ(tarn_plan_output(plan, 0)->zero_point, -128);

  const Bytes pixel = {0, 191, 255};
  const tarn_image image = ImageOf(TARN_PIXELS_RGB, 1, 1, pixel);
  const auto first_pixel = [&](const tarn_preprocessing* how) {
    std::vector<int8_t> values(192);
    EXPECT_TRUE(Ok(tarn_image_to_tensor(&image, how, tarn_plan_input(plan, 0),
                                        values.data(), values.size())));
    return std::vector<int>(values.begin(), values.begin() + 3);
  };
  // (sample - 127.5) / 127.5, in steps of 1 / 127.
  EXPECT_THAT(first_pixel(tarn_model_preprocessing(model)),
              ElementsAre(-127, 63, 127));
  EXPECT_THAT(first_pixel(nullptr), ElementsAre(-128, 63, 127));
  const tarn_preprocessing unit = {sizeof(unit), {0, 0, 0}, {1, 1, 1}, 0};
  EXPECT_THAT(first_pixel(&unit), ElementsAre(0, 95, 127));
  tarn_plan_destroy(plan);
  tarn_model_destroy(model);
}

TEST(Image, TurnsClockwise) {
  const Bytes bytes = {1, 2, 3,  //
                       4, 5, 6};
  tarn_image image = ImageOf(TARN_PIXELS_GREY, 3, 2, bytes);
  image.rotation = 90;
  EXPECT_THAT(Converted(image, {1, 3, 2}), ElementsAre(4, 1, 5, 2, 6, 3));
  image.rotation = 180;
  EXPECT_THAT(Converted(image, {1, 2, 3}), ElementsAre(6, 5, 4, 3, 2, 1));
  image.rotation = 270;
  EXPECT_THAT(Converted(image, {1, 3, 2}), ElementsAre(3, 6, 2, 5, 1, 4));
}

TEST(Image, NormalizesEachChannel) {
  const Bytes bytes = {255, 51, 0};
  tarn_preprocessing how = TARN_PREPROCESSING_INIT;
  std::fill_n(how.mean, 3, 0.5F);
  how.deviation[0] = 0.25F;
  how.deviation[1] = 2;
  const tarn_image image = ImageOf(TARN_PIXELS_RGB, 1, 1, bytes);
  EXPECT_THAT(Converted<float>(image, {1, 3, 1, 1}, &how),
              Pointwise(FloatNear(1e-6F), {2.0F, -0.15F, -0.5F}));
  // 0.299 * 255 + 0.587 * 51 is 106.
  EXPECT_THAT(Converted<float>(image, {1, 1, 1, 1}),
              Pointwise(FloatNear(1e-6F), {106.0F / 255}));
}

// JFIF's formulas in double, for every pixel of a frame with odd sides.
TEST(Image, DecodesNv21AndNv12) {
  constexpr int kWidth = 37;
  constexpr int kHeight = 21;
  constexpr int kStride = 40;
  constexpr int kLumaBytes = kHeight * kStride;
  const Bytes bytes = RandomBytes(kLumaBytes + 10 * kStride + 38);
  for (const bool is_nv21 : {true, false}) {
    std::vector<float> expected;
    for (int y = 0; y < kHeight; ++y) {
      for (int x = 0; x < kWidth; ++x) {
        const uint8_t* pair = &bytes[kLumaBytes + y / 2 * kStride + x / 2 * 2];
        const double u = pair[is_nv21 ? 1 : 0] - 128;
        const double v = pair[is_nv21 ? 0 : 1] - 128;
        for (const double offset :
             {1.402 * v, -0.344136 * u - 0.714136 * v, 1.772 * u}) {
          expected.push_back(static_cast<float>(
              std::clamp(bytes[y * kStride + x] + offset, 0.0, 255.0)));
        }
      }
    }
    tarn_image image = ImageOf(is_nv21 ? TARN_PIXELS_NV21 : TARN_PIXELS_NV12,
                               kWidth, kHeight, bytes);
    image.row_stride = kStride;
    const Bytes rgb = Converted(image, {kHeight, kWidth, 3});
    EXPECT_THAT(std::vector<float>(rgb.begin(), rgb.end()),
                Pointwise(FloatNear(0.51F), expected));

    // Apart, turned and resized, it is its own RGB treated likewise.
    const Bytes chroma(bytes.begin() + kLumaBytes, bytes.end());
    image.bytes = kLumaBytes;
    image.chroma = chroma.data();
    image.chroma_bytes = chroma.size();
    tarn_image twin = ImageOf(TARN_PIXELS_RGB, kWidth, kHeight, rgb);
    for (const int rotation : {0, 90, 180, 270}) {
      image.rotation = twin.rotation = rotation;
      EXPECT_EQ(Converted(image, {3, 8, 9}), Converted(twin, {3, 8, 9}));
    }
  }
}

TEST(Image, RefusesWhatItCannotRead) {
  const Bytes bytes(24);
  Bytes values(12);
  const auto refused = [&](tarn_image image, absl::string_view text,
                           const Dims& shape = {3, 2, 2}) {
    return Gives(Convert(image, shape, values), TARN_ERROR_INVALID, text);
  };
  tarn_image image = ImageOf(TARN_PIXELS_RGBA, 3, 2, bytes);
  EXPECT_TRUE(refused(image, "the buffer has 12", {3, 2, 3}));
  EXPECT_TRUE(refused(image, "with 1 or 3 channels", {2, 2, 2}));
  EXPECT_TRUE(refused(image, "must be a plan's", {3, -1, 2}));
  EXPECT_TRUE(refused(ImageOf(TARN_PIXELS_RGBA, 0, 2, bytes), "size 0x2"));
  EXPECT_TRUE(
      refused(ImageOf(TARN_PIXELS_NV21, 5, 4, bytes), "chroma samples"));
  EXPECT_TRUE(refused(ImageOf(static_cast<tarn_pixel_format>(9), 1, 1, bytes),
                      "9 is no tarn_pixel_format"));
  image.rotation = 45;
  EXPECT_TRUE(refused(image, "not 45"));
  image.rotation = 0;
  image.row_stride = 11;
  EXPECT_TRUE(refused(image, "takes 12 bytes, but the stride is 11"));
  for (const size_t stride : {size_t{13}, SIZE_MAX}) {
    image.row_stride = stride;
    EXPECT_TRUE(refused(image, "have 24 bytes, too few"));
  }
}

}  // namespace
}  // namespace tarn::test
