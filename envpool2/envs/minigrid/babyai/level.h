// One attempt at a BabyAI level, with the steps that its generators share.
#ifndef ENVPOOL2_ENVS_MINIGRID_BABYAI_LEVEL_H_
#define ENVPOOL2_ENVS_MINIGRID_BABYAI_LEVEL_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "envpool2/envs/minigrid/room_grid.h"

namespace ep2::minigrid::babyai {

// Any of its steps may throw a DeadEnd.
class Level : public RoomGrid {
 public:
  Level(Builder& builder, int room_size)
      : RoomGrid(builder, room_size), builder(builder), grid(builder.grid) {}

  struct Distractors {
    int count;
    std::optional<Point> room = {};  // none: each in a random one
    // Whether each must look unlike all other objects.
    bool are_distinct = false;
  };

  Cell AddObject(Point room, Cell object);
  std::vector<Cell> AddDistractors(Distractors distractors);

  // In a wall that has none yet. Without a `state` it is locked or closed.
  Cell AddRandomDoor(Point room, std::optional<DoorState> state = {});
  int DrawFreeSide(Point room);
  // Room by room, down each column, so that each door is there twice.
  std::vector<Point> DoorPlaces();

  // Adds doors, of any colour but `excluded`, until all rooms are joined.
  void Connect(std::optional<Color> excluded = {});

  Point DrawRoomOtherThan(Point room);
  // In a random room.
  void PlaceAgentOutside(std::optional<Point> room = {});
  Area agents_room() const { return AreaOf(RoomOf(builder.world.agent)); }

  // Whether the agent can get to every object and door without moving any.
  bool IsAllWithinReach() const;

  Builder& builder;
  Grid& grid;

 private:
  static uint64_t BitOf(Cell object) {
    return uint64_t{1} << (object.type() * kNumColors + object.color());
  }

  uint64_t looks_in_use_ = 0;
};

}  // namespace ep2::minigrid::babyai

#endif  // ENVPOOL2_ENVS_MINIGRID_BABYAI_LEVEL_H_
