#include "envpool2/envs/atari/player_view.h"

#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <string>
#include <utility>

#include "envpool2/envs/atari/options.h"

namespace ep2::atari {
namespace {

constexpr uint8_t kMark = 255;

std::optional<int> SideOption(Spec& spec, const char* name) {
  if (spec.Given(name).value_or(OptionValue()).is_none()) {
    spec.AnyOption(name);
    return std::nullopt;
  }
  return spec.Option(name, {}, [](const OptionValue& given) {
    if (given.AsInt() >= 1 && given.AsInt() <= 1024) return given.AsInt();
    throw std::invalid_argument(given.name() + " must be from 1 to 1024, got " +
                                given.Show());
  });
}

// The one channel of the RGB screen that is kept.
std::optional<int> ChannelOption(Spec& spec) {
  const OptionValue given = spec.AnyOption("color_reduction");
  if (given.is_none()) return std::nullopt;
  for (int channel : {0, 1, 2}) {
    if (given.AsText() == std::string(1, "RGB"[channel])) return channel;
  }
  throw std::invalid_argument(
      "color_reduction must be None, 'R', 'G' or 'B', got " + given.Show() +
      "; for grey, use obs_type='grayscale_image'");
}

}  // namespace

ViewFormat::ViewFormat(Spec& spec, const Title& title, int players)
    : title(title), players(players) {
  const std::string type = spec.TextOption("obs_type", "rgb_image");
  const bool gray = type == "grayscale_image";
  observes_ram = type == "ram";
  if (!observes_ram && !gray && type != "rgb_image") {
    throw std::invalid_argument(
        "obs_type must be 'rgb_image', 'grayscale_image' or 'ram', got '" +
        type + "'");
  }
  pools_two_frames = spec.BoolOption("maxpool", false);
  const std::optional<int> channel = ChannelOption(spec);
  const std::optional<int> height = SideOption(spec, "img_height");
  const std::optional<int> width = SideOption(spec, "img_width");
  const int depth = spec.IntOption("stack_num", 1, 1, 256);
  marks = spec.BoolOption("agent_indicator", false) ? players : 0;

  const bool resizes = height || width;
  const bool alters = pools_two_frames || channel || resizes || depth > 1;
  if (observes_ram && alters) {
    throw std::invalid_argument(
        "maxpool, color_reduction, img_height, img_width and stack_num work on "
        "images, not on obs_type='ram'; frame_stack stacks the RAM");
  }
  if (gray && channel) {
    throw std::invalid_argument("color_reduction needs obs_type='rgb_image'");
  }

  if (observes_ram) {
    shape = {kRamBytes + marks};
  } else if (!alters && !gray && !marks) {
    shape = {title.rows(), kScreenWidth, 3};
  } else {
    const Palette& palette = title.palette();
    std::vector<Palette::Channel> palettes(palette.rgb, palette.rgb + 3);
    if (gray || channel)
      palettes = {gray ? palette.gray : palette.rgb[*channel]};
    const int rows = height.value_or(title.rows());
    const int columns = width.value_or(kScreenWidth);
    // At the screen's own size, OpenCV's filters copy and SuperSuit's does not.
    const auto filter =
        resizes ? Resizer::Filter::kSuperSuit : Resizer::Filter::kArea;
    const int channels = depth * palettes.size() + marks;
    shape = {rows, columns, channels};
    if (channel && channels == 1) shape.pop_back();
    frames =
        FrameFormat{.screen_rows = title.rows(),
                    .height = rows,
                    .width = columns,
                    .depth = depth,
                    .channels_last = true,
                    .keeps_pooled = false,
                    .palettes = std::move(palettes),
                    .resizer = Resizer(title.rows(), rows, columns, filter)};
  }
  for (const int64_t extent : shape) bytes *= extent;
}

PlayerView::PlayerView(const ViewFormat& format) : format_(format) {
  if (format.frames) frames_.emplace(*format.frames);
}

void PlayerView::Begin(Console& console) {
  if (!frames_) return;
  frames_->PushScreen(console.Screen());
  frames_->ZeroOlder();
}

void PlayerView::Update(Console& console) {
  if (!frames_) return;
  format_.pools_two_frames ? frames_->PushLastTwo(console)
                           : frames_->PushScreen(console.Screen());
}

void PlayerView::Write(Console& console, uint8_t* to) const {
  const size_t bytes = format_.bytes;
  for (int player = 0; player < format_.players; ++player) {
    uint8_t* const own = to + player * bytes;
    if (format_.observes_ram) {
      std::memcpy(own, console.machine().ram, kRamBytes);
      for (int mark = 0; mark < format_.marks; ++mark) {
        own[kRamBytes + mark] = mark == player ? kMark : 0;
      }
    } else if (player > 0 && !format_.marks) {
      std::memcpy(own, to, bytes);
    } else if (frames_) {
      WriteFrames(player, own);
    } else {
      format_.title.Paint(console.Screen(), own);
    }
  }
}

// A pixel holds the channels of the oldest frame first, and the marks last.
// They are gathered eight at a time in a word for each pixel. The last word
// comes first, since its spare bytes spill into the next pixel.
void PlayerView::WriteFrames(int player, uint8_t* to) const {
  constexpr size_t kWord = sizeof(uint64_t), kBlock = 256;
  const FrameFormat& frames = *format_.frames;
  const size_t pixels = frames.ChannelBytes(), colours = frames.palettes.size();
  const size_t stacked = frames.depth * colours;
  const size_t channels = stacked + format_.marks, marked = stacked + player;
  for (size_t start = 0; start < pixels; start += kBlock) {
    const size_t count = std::min(kBlock, pixels - start);
    for (size_t word = (channels + kWord - 1) / kWord; word-- > 0;) {
      const size_t first = word * kWord,
                   end = std::min(first + kWord, channels);
      const bool has_mark = first <= marked && marked < end;
      uint64_t words[kBlock];
      std::fill_n(words, count,
                  has_mark ? uint64_t{kMark} << 8 * (marked - first) : 0);
      for (size_t channel = first; channel < std::min(end, stacked);
           ++channel) {
        const uint8_t* plane = frames_->Frame(channel / colours) +
                               channel % colours * pixels + start;
        for (size_t i = 0; i < count; ++i) {
          words[i] |= uint64_t{plane[i]} << 8 * (channel - first);
        }
      }
      // The block's last pixels must not spill.
      const size_t whole = count - std::min(count, kWord);
      uint8_t* const block = to + start * channels + first;
      for (size_t i = 0; i < whole; ++i) {
        std::memcpy(block + i * channels, words + i, kWord);
      }
      for (size_t i = whole; i < count; ++i) {
        std::memcpy(block + i * channels, words + i, end - first);
      }
    }
  }
}

void PlayerView::Snapshot(Archive& archive) {
  if (frames_) frames_->Snapshot(archive);
}

}  // namespace ep2::atari
