#include "envpool2/sim/mujoco/raster/texture.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>

namespace ep2::physics::raster {
namespace {

constexpr int kCubeFaces = 6;

// One level of one face, inside its border.
struct Image {
  uint32_t* first;
  int width, height, stride;

  uint32_t* Row(int y) const { return first + int64_t{y} * stride; }
};

// OpenGL decodes sRGB when it samples, and never encodes its frames again.
std::array<uint8_t, 256> ChannelValues(bool is_srgb) {
  std::array<uint8_t, 256> values;
  for (int i = 0; i < 256; ++i) {
    const double coded = i / 255.0;
    const double linear = coded <= 0.04045
                              ? coded / 12.92
                              : std::pow((coded + 0.055) / 1.055, 2.4);
    values[i] = is_srgb ? std::lround(255 * linear) : i;
  }
  return values;
}

void Decode(const mjtByte* from, int channels, bool is_srgb, const Image& to) {
  const std::array<uint8_t, 256> values = ChannelValues(is_srgb);
  for (int y = 0; y < to.height; ++y) {
    uint32_t* row = to.Row(y);
    for (int x = 0; x < to.width; ++x, from += channels) {
      const uint32_t alpha = channels == 4 ? from[3] : 255;
      row[x] = values[from[0]] | values[from[1]] << 8 | values[from[2]] << 16 |
               alpha << 24;
    }
  }
}

// Where a texel of a smaller level lies in the larger one.
struct Tap {
  Tap(int index, int size, int larger_size) {
    const int64_t place =
        (2 * int64_t{index} + 1) * larger_size * 128 / size - 128;
    before = static_cast<int>(place >> 8);
    weight = place & 255;
  }

  int before;
  uint64_t weight;  // of the texel after it, in 256ths
};

// Shrinks with a bilinear filter, which is how Mesa makes mipmaps.
void Shrink(const Image& from, const Image& to) {
  // With 16 bits for each channel, one product weighs all four.
  constexpr uint64_t kBytes = 0x00ff00ff00ff00ff, kHalves = 0x0080008000800080;
  const auto spread = [](uint64_t texel) {
    return (texel | texel << 24) & kBytes;
  };
  const auto mix = [](uint64_t a, uint64_t b, uint64_t weight) {
    return (a * (256 - weight) + b * weight + kHalves) >> 8 & kBytes;
  };
  std::vector<Tap> columns;
  for (int x = 0; x < to.width; ++x)
    columns.emplace_back(x, to.width, from.width);
  for (int y = 0; y < to.height; ++y) {
    const Tap row(y, to.height, from.height);
    uint32_t* next = to.Row(y);
    for (const Tap& column : columns) {
      const uint32_t* above = from.Row(row.before) + column.before;
      const uint32_t* below = above + from.stride;
      const uint64_t mixed = mix(
          mix(spread(above[0]), spread(above[1]), column.weight),
          mix(spread(below[0]), spread(below[1]), column.weight), row.weight);
      *next++ = static_cast<uint32_t>(mixed | mixed >> 24);
    }
  }
}

void AddBorder(const Image& image, bool repeats) {
  const int last_x = image.width - 1, last_y = image.height - 1;
  for (int y = 0; y <= last_y; ++y) {
    uint32_t* row = image.Row(y);
    row[-1] = row[repeats ? last_x : 0];
    row[image.width] = row[repeats ? 0 : last_x];
  }
  const auto copy_row = [&](int from, int to) {
    std::copy_n(image.Row(from) - 1, image.width + 2, image.Row(to) - 1);
  };
  copy_row(repeats ? last_y : 0, -1);
  copy_row(repeats ? 0 : last_y, image.height);
}

}  // namespace

bool Texture::IsDrawable(const mjModel& model, int id) {
  const int64_t width = model.tex_width[id], height = model.tex_height[id];
  const int channels = model.tex_nchannel[id];
  const bool has_pixels =
      width > 0 && height > 0 && model.tex_adr[id] >= 0 &&
      model.tex_adr[id] + width * height * channels <= model.ntexdata;
  if (model.tex_type[id] == mjTEXTURE_2D) {
    return has_pixels && (channels == 3 || channels == 4);
  }
  return has_pixels && channels == 3 &&
         (height == width || height >= kCubeFaces * width);
}

Texture::Texture(const mjModel& model, int id)
    : is_cube(model.tex_type[id] != mjTEXTURE_2D) {
  const int width = model.tex_width[id];
  const int height = is_cube ? width : model.tex_height[id];
  const int faces = height == model.tex_height[id] ? 1 : kCubeFaces;
  const int channels = model.tex_nchannel[id];
  // Room for the borders of as many levels as there can be.
  const int64_t rows = int64_t{height} + 3 * 32;
  const int64_t columns = int64_t{width} + width / 2 + 5;
  if (faces * rows * columns > INT32_MAX) {
    throw std::invalid_argument("a texture of the model is too large to draw");
  }
  stride = static_cast<int32_t>(columns);
  face_stride = faces == 1 ? 0 : static_cast<int32_t>(rows * columns);
  texels.resize(faces * rows * columns);

  levels.push_back({0, static_cast<float>(width), static_cast<float>(height)});
  for (int w = width, h = height, corner = width + 2; w > 1 || h > 1;) {
    w = std::max(w / 2, 1);
    h = std::max(h / 2, 1);
    levels.push_back({corner, static_cast<float>(w), static_cast<float>(h)});
    corner += (h + 2) * stride;
  }

  for (int face = 0; face < faces; ++face) {
    const auto image_of = [&](const Level& level) {
      return Image{&texels[face * face_stride + level.corner + stride + 1],
                   static_cast<int>(level.width),
                   static_cast<int>(level.height), stride};
    };
    const int64_t face_bytes = int64_t{width} * height * channels;
    Decode(model.tex_data + model.tex_adr[id] + face * face_bytes, channels,
           !is_cube && model.tex_colorspace[id] == mjCOLORSPACE_SRGB,
           image_of(levels[0]));
    for (size_t i = 0; i < levels.size(); ++i) {
      if (i > 0) Shrink(image_of(levels[i - 1]), image_of(levels[i]));
      AddBorder(image_of(levels[i]), /*repeats=*/!is_cube);
    }
  }
}

}  // namespace ep2::physics::raster
