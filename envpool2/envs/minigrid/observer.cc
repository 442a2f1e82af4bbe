#include "envpool2/envs/minigrid/observer.h"

#include <vector>

#include "envpool2/envs/minigrid/options.h"
#include "envpool2/envs/minigrid/pictures.h"
#include "envpool2/envs/minigrid/view.h"

namespace ep2::minigrid {
namespace {

constexpr int kMaxTileSize = 256;

Space Bytes(std::vector<int64_t> shape) {
  return Box(EP2_UINT8, std::move(shape), {0}, {255});
}

}  // namespace

Observer::Observer(Spec& spec, Defaults defaults)
    : through_walls_(
          spec.BoolOption("see_through_walls", defaults.see_through_walls)),
      view_size_(OddSizeOption(spec, "agent_view_size", kUsualViewSize, 3,
                               kMaxViewSize)),
      highlights_(spec.BoolOption("highlight", true)),
      frame_tiles_(spec.IntOption("tile_size", 32, 1, kMaxTileSize)),
      frame_(spec.BoolOption("agent_pov", false) ? kRgbPartial : kRgb),
      reports_position_(spec.BoolOption("position_info", false)),
      image_(static_cast<Image>(
          NameOption(spec, "observation", kPartial,
                     {"partial", "full", "rgb", "rgb_partial"}))),
      image_only_(spec.BoolOption("image_only", false)),
      image_tiles_(
          spec.IntOption("observation_tile_size", 8, 1, kMaxTileSize)) {
  for (const char* name :
       {"highlight", "tile_size", "agent_pov", "position_info", "observation",
        "image_only", "observation_tile_size"}) {
    spec.NotInState(name);
  }
  const auto shape_of = [&](Image image, int tile) -> std::vector<int64_t> {
    if (image == kPartial) return {view_size_, view_size_, 3};
    if (image == kFull) return {defaults.width, defaults.height, 3};
    if (image == kRgbPartial) return {view_size_ * tile, view_size_ * tile, 3};
    return {defaults.height * tile, defaults.width * tile, 3};
  };
  const Space image = Bytes(shape_of(image_, image_tiles_.size()));
  if (image_only_) {
    spec.Observation(image);
  } else {
    spec.Observation(Discrete(4), "direction");
    spec.Observation(image, "image");
    spec.Observation(Bytes({defaults.mission_bytes}), "mission");
  }
  if (reports_position_) spec.Info("agent_pos", EP2_INT32, {2});
  const std::vector<int64_t> frame = shape_of(frame_, frame_tiles_.size());
  spec.Frame(frame[0], frame[1]);
}

void Observer::Encode(const World& world, uint8_t* image) const {
  if (view_size_ != kUsualViewSize) {
    DrawView(world, view_size_, through_walls_, image);
  } else if (through_walls_) {
    DrawView(world, kUsualViewSize, true, image);
  } else {
    DrawView(world, kUsualViewSize, false, image);
  }
}

void Observer::Draw(const World& world, Image image, const Tiles& tiles,
                    uint8_t* to) const {
  if (image == kFull) return EncodeGrid(world, to);
  uint8_t codes[kMaxViewSize * kMaxViewSize * 3];
  Encode(world, codes);
  const View view{codes, view_size_};
  if (image == kRgbPartial) return PaintView(view, tiles, to);
  PaintGrid(world, highlights_ ? &view : nullptr, tiles, to);
}

}  // namespace ep2::minigrid
