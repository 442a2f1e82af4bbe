#include "envpool2/envs/atari/resizer.h"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace ep2::atari {
namespace {

constexpr int kColumnsAtOnce = 16;
constexpr int kNarrowTaps = 3;
constexpr float kLinearUnit = 2048;

// OpenCV's rounding matters, and it divides twice.
double ScaleOf(int source, int size) {
  return 1 / (static_cast<double>(size) / source);
}

// To the nearest, and from a half to the even one.
uint8_t RoundToByte(float value) {
  const float shifted = value + 0x1p23f;
  uint32_t bits;
  std::memcpy(&bits, &shifted, sizeof(bits));
  return bits;
}

}  // namespace

Resizer::Resizer(int source_rows, int rows, int width, Filter filter)
    : source_rows_(source_rows), width_(width) {
  if (filter == Filter::kSuperSuit) {
    method_ = Method::kSuperSuit;
    rows_ = SuperSuitSpans(source_rows, rows);
    columns_ = SuperSuitSpans(kScreenWidth, width);
    SpreadColumns();
    return;
  }
  const bool by_area = filter == Filter::kArea;
  const bool shrinks = rows <= source_rows && width <= kScreenWidth;
  const auto is_whole = [](int source, int size) {
    const double scale = ScaleOf(source, size);
    return std::abs(scale - std::rint(scale)) < 0x1p-52;
  };
  if (rows == source_rows && width == kScreenWidth) {
    method_ = Method::kCopy;
  } else if (2 * rows == source_rows && 2 * width == kScreenWidth) {
    method_ = Method::kBlocks;
  } else if (!by_area || !shrinks) {
    method_ = Method::kLinear;
  } else if (is_whole(source_rows, rows) && is_whole(kScreenWidth, width)) {
    method_ = Method::kBlocks;
  } else {
    method_ = Method::kAreas;
  }
  if (method_ == Method::kLinear) {
    rows_ = LinearSpans(source_rows, rows, by_area, false);
    columns_ = LinearSpans(kScreenWidth, width, by_area, true);
  } else {
    rows_ = AreaSpans(source_rows, rows);
    columns_ = AreaSpans(kScreenWidth, width);
    SpreadColumns();
  }
}

std::vector<Resizer::Span> Resizer::AreaSpans(int source, int size) {
  const double scale = ScaleOf(source, size);
  std::vector<Span> spans(size);
  for (int i = 0; i < size; ++i) {
    const double left = i * scale, right = left + scale;
    const double cell = std::min(scale, source - left);
    const int end = std::min<int>(std::floor(right), source - 1);
    const int begin = std::min<int>(std::ceil(left), end);
    const bool has_part_before = begin - left > 1e-3;
    std::vector<float>& weights = spans[i].weights;
    spans[i].first = begin - has_part_before;
    if (has_part_before) weights.push_back((begin - left) / cell);
    weights.insert(weights.end(), end - begin, 1 / cell);
    if (right - end > 1e-3) {
      weights.push_back(std::min({right - end, 1.0, cell}) / cell);
    }
  }
  return spans;
}

// Down the image, a span may reach past either end, where the last row repeats.
std::vector<Resizer::Span> Resizer::LinearSpans(int source, int size,
                                                bool by_area, bool across) {
  const double scale = ScaleOf(source, size);
  std::vector<Span> spans(size);
  for (int i = 0; i < size; ++i) {
    int first;
    float part;
    if (by_area) {
      first = std::floor(i * scale);
      part = i + 1 - (first + 1) * (static_cast<double>(size) / source);
      part = part <= 0 ? 0 : part - std::floor(part);
    } else {
      part = (i + 0.5) * scale - 0.5;
      first = std::floor(part);
      part -= first;
    }
    if (across && (first < 0 || first >= source - 1)) {
      first = std::clamp(first, 0, source - 1);
      part = 0;
    }
    spans[i] = {
        first,
        {std::rint((1 - part) * kLinearUnit), std::rint(part * kLinearUnit)}};
  }
  return spans;
}

// The points lie between the centres of the first pixel and the last.
std::vector<Resizer::Span> Resizer::SuperSuitSpans(int source, int size) {
  const float scale = static_cast<float>(source - 1) / size;
  std::vector<Span> spans(size);
  for (int i = 0; i < size; ++i) {
    const float place = (i + 0.5f) * scale;
    const int first = place;
    spans[i] = {first, {1 - (place - first), place - first}};
  }
  return spans;
}

void Resizer::SpreadColumns() {
  padded_width_ = (width_ + kColumnsAtOnce - 1) & -kColumnsAtOnce;
  for (const Span& column : columns_) {
    words_ = std::max<int>(words_, (column.weights.size() + 3) / 4);
  }
  starts_.resize(words_ * padded_width_);
  weights_.resize(4 * starts_.size());
  for (int x = 0; x < width_; ++x) {
    const Span& column = columns_[x];
    for (size_t tap = 0; tap < column.weights.size(); ++tap) {
      if (tap % 4 == 0)
        starts_[tap / 4 * padded_width_ + x] = column.first + tap;
      weights_[tap * padded_width_ + x] = column.weights[tap];
    }
  }
  shuffles_.resize(kNarrowTaps * padded_width_, 0x80808080);
  for (int x = 0; x < width_; ++x) {
    const int taps = columns_[x].weights.size();
    const int offset = starts_[x] - starts_[x & ~3];
    if (taps > kNarrowTaps || offset + taps > 16) return shuffles_.clear();
    for (int tap = 0; tap < taps; ++tap) {
      shuffles_[tap * padded_width_ + x] = 0x80808000 | (offset + tap);
    }
  }
}

void Resizer::Resize(const uint8_t* from, const uint8_t* changed,
                     uint8_t* to) const {
  Across across;
  for (const Span& rows : rows_) {
    const int end =
        std::min<int>(rows.first + rows.weights.size(), source_rows_);
    uint8_t any = 0;
    for (int row = std::max(rows.first, 0); row < end; ++row)
      any |= changed[row];
    if (!any) {
    } else if (method_ == Method::kAreas) {
      AreaRow(from, rows, across, to);
    } else if (method_ == Method::kCopy) {
      std::memcpy(to, from + rows.first * kScreenWidth, kScreenWidth);
    } else if (method_ == Method::kBlocks) {
      BlockRow(from, rows, to);
    } else if (method_ == Method::kSuperSuit) {
      SuperSuitRow(from, rows, to);
    } else {
      LinearRow(from, rows, to);
    }
    to += width_;
  }
}

void Resizer::BlockRow(const uint8_t* from, const Span& rows,
                       uint8_t* to) const {
  const int height = rows.weights.size(), width = kScreenWidth / width_;
  int32_t down[kScreenWidth] = {};
  for (int row = rows.first; row < rows.first + height; ++row) {
    for (int x = 0; x < kScreenWidth; ++x)
      down[x] += from[row * kScreenWidth + x];
  }
  const float share = 1.0f / (height * width);
  for (int x = 0; x < width_; ++x) {
    int32_t sum = 0;
    for (int i = 0; i < width; ++i) sum += down[x * width + i];
    to[x] =
        height == 2 && width == 2 ? (sum + 2) / 4 : RoundToByte(sum * share);
  }
}

// It works on shares of 255, first down and then across, and rounds down.
void Resizer::SuperSuitRow(const uint8_t* from, const Span& rows,
                           uint8_t* __restrict to) const {
  constexpr float kShare = 1.0 / 255;
  const uint8_t* upper = from + rows.first * kScreenWidth;
  const uint8_t* lower = upper + kScreenWidth;
  float down[kScreenWidth];
  for (int x = 0; x < kScreenWidth; ++x) {
    down[x] = upper[x] * kShare * rows.weights[0] +
              lower[x] * kShare * rows.weights[1];
  }
  const int32_t* starts = starts_.data();
  const float *left = weights_.data(), *right = left + padded_width_;
  for (int x = 0, width = width_; x < width; ++x) {
    const float share =
        down[starts[x]] * left[x] + down[starts[x] + 1] * right[x];
    to[x] = static_cast<int32_t>(share * 255);
  }
}

void Resizer::LinearRow(const uint8_t* from, const Span& rows,
                        uint8_t* to) const {
  for (int x = 0; x < width_; ++x) {
    const Span& column = columns_[x];
    int32_t sum = 2;
    for (int i : {0, 1}) {
      const int row = std::clamp(rows.first + i, 0, source_rows_ - 1);
      const uint8_t* pair = from + row * kScreenWidth + column.first;
      const int32_t across =
          pair[0] * column.weights[0] + pair[1] * column.weights[1];
      sum += static_cast<int32_t>(rows.weights[i]) * (across >> 4) >> 16;
    }
    to[x] = sum >> 2;
  }
}

void Resizer::AreaRow(const uint8_t* from, const Span& rows, Across& across,
                      uint8_t* to) const {
  const int width = padded_width_ & -kColumnsAtOnce;
  alignas(64) float sums[kScreenWidth];
  int row = rows.first;
  for (const float weight : rows.weights) {
    const uint8_t* pixels = from + row * kScreenWidth;
    // A row is often like the one above.
    if (across.row < 0 ||
        (across.row != row &&
         !SameRows(from + across.row * kScreenWidth, pixels))) {
      SumAcross(pixels, across.sums);
    }
    across.row = row;
    if (row++ == rows.first) {
      for (int x = 0; x < width; ++x) sums[x] = weight * across.sums[x];
    } else {
      for (int x = 0; x < width; ++x) sums[x] += weight * across.sums[x];
    }
  }
  alignas(64) uint8_t bytes[kScreenWidth];
  for (int x = 0; x < width; ++x) bytes[x] = RoundToByte(sums[x]);
  std::memcpy(to, bytes, width_);
}

#if defined(__AVX2__)
void Resizer::SumNarrowSpans(const uint8_t* row, float* sums) const {
  const int width = padded_width_;
  const int32_t* const starts = starts_.data();
  const uint32_t* const shuffles = shuffles_.data();
  const float* const weights = weights_.data();
  for (int x = 0; x < width; x += 8) {
    const __m256i pixels = _mm256_loadu2_m128i(
        reinterpret_cast<const __m128i*>(row + starts[x + 4]),
        reinterpret_cast<const __m128i*>(row + starts[x]));
    const auto term = [&](int tap) {
      const int at = tap * width + x;
      const __m256i shuffle =
          _mm256_loadu_si256(reinterpret_cast<const __m256i*>(shuffles + at));
      return _mm256_cvtepi32_ps(_mm256_shuffle_epi8(pixels, shuffle)) *
             _mm256_loadu_ps(weights + at);
    };
    _mm256_store_ps(sums + x, term(0) + term(1) + term(2));
  }
}
#endif

void Resizer::SumAcross(const uint8_t* row, float* __restrict sums) const {
#if defined(__AVX2__)
  if (!shuffles_.empty()) return SumNarrowSpans(row, sums);
#endif
  const int width = padded_width_ & -kColumnsAtOnce;
  for (int word = 0; word < words_; ++word) {
    const int32_t* starts = &starts_[word * width];
    const float* weights = &weights_[4 * word * width];
    alignas(64) int32_t taps[kScreenWidth];
#pragma GCC unroll 8
    for (int x = 0; x < width; ++x) std::memcpy(&taps[x], row + starts[x], 4);
    for (int x = 0; x < width; ++x) {
      float sum = word == 0 ? 0 : sums[x];
      for (int tap = 0; tap < 4; ++tap) {
        sum += (taps[x] >> 8 * tap & 255) * weights[tap * width + x];
      }
      sums[x] = sum;
    }
  }
}

}  // namespace ep2::atari
