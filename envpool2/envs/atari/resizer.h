// Resizes one channel of a screen to the very bytes that cv::resize gives, or
// SuperSuit's resize_v1.
#ifndef ENVPOOL2_ENVS_ATARI_RESIZER_H_
#define ENVPOOL2_ENVS_ATARI_RESIZER_H_

#include <cstdint>
#include <vector>

#include "envpool2/envs/atari/emulator/plane.h"

namespace ep2::atari {

class Resizer {
 public:
  // The source is read in blocks, so it needs this many bytes more.
  static constexpr int kPadding = 16;

  // OpenCV's INTER_AREA and INTER_LINEAR, and SuperSuit's bilinear filter.
  enum class Filter { kArea, kLinear, kSuperSuit };

  Resizer(int source_rows, int rows, int width, Filter filter);

  // Writes only the rows of `to` that draw on a row flagged in `changed`.
  void Resize(const uint8_t* from, const uint8_t* changed, uint8_t* to) const;

 private:
  // The source pixels along one axis that make one pixel.
  struct Span {
    int first = 0;
    std::vector<float> weights;
  };
  // The sums of one source row across, which the next row of `to` may need too.
  struct Across {
    int row = -1;
    alignas(64) float sums[kScreenWidth];
  };
  enum class Method { kCopy, kBlocks, kAreas, kLinear, kSuperSuit };

  static std::vector<Span> AreaSpans(int source, int size);
  static std::vector<Span> LinearSpans(int source, int size, bool by_area,
                                       bool across);
  static std::vector<Span> SuperSuitSpans(int source, int size);
  void SpreadColumns();

  void BlockRow(const uint8_t* from, const Span& rows, uint8_t* to) const;
  void LinearRow(const uint8_t* from, const Span& rows, uint8_t* to) const;
  void SuperSuitRow(const uint8_t* from, const Span& rows, uint8_t* to) const;
  void AreaRow(const uint8_t* from, const Span& rows, Across& across,
               uint8_t* to) const;
  void SumAcross(const uint8_t* row, float* sums) const;
  void SumNarrowSpans(const uint8_t* row, float* sums) const;

  Method method_;
  int source_rows_, width_;
  std::vector<Span> rows_, columns_;

  // The columns once more, for vectors: each word of four taps has a start for
  // each column, and then each tap a weight, which is zero past a span's end.
  int padded_width_ = 0, words_ = 0;
  std::vector<int32_t> starts_;
  std::vector<float> weights_;
  // If four columns lie within 16 bytes and have three taps at most: for each
  // tap and column, the byte shuffle that makes an int32 of the tap's pixel.
  std::vector<uint32_t> shuffles_;
};

}  // namespace ep2::atari

#endif  // ENVPOOL2_ENVS_ATARI_RESIZER_H_
