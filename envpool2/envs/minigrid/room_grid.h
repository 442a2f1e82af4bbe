// Builds a level of equal square rooms. A room is named by column and row.
#ifndef ENVPOOL2_ENVS_MINIGRID_ROOM_GRID_H_
#define ENVPOOL2_ENVS_MINIGRID_ROOM_GRID_H_

#include <vector>

#include "envpool2/envs/minigrid/builder.h"

namespace ep2::minigrid {

class RoomGrid {
 public:
  // Draws where each wall's door would be. Until the agent is placed, objects
  // keep away from the middle of the grid.
  RoomGrid(Builder& level, int room_size)
      : level_(level),
        pitch_(room_size - 1),
        columns_(level.grid.width() / pitch_),
        rows_(level.grid.height() / pitch_),
        rooms_(columns_ * rows_) {
    for (int i = 0; i < columns_ * rows_; ++i) {
      const Point room = {i % columns_, i / columns_};
      At(room).group = num_groups_++;
      level.grid.Enclose(AreaOf(room));
      for (int side : {kEast, kSouth}) {
        if (!Exists(room + kAhead[side])) continue;
        const Point along = kAhead[1 - side] * level.Draw(1, pitch_);
        const Point place = (room + kAhead[side]) * pitch_ + along;
        At(room).door_places[side] = place;
        At(room + kAhead[side]).door_places[Opposite(side)] = place;
      }
    }
    level.world.agent = Point{columns_ / 2, rows_ / 2} * pitch_ +
                        Point{room_size / 2, room_size / 2};
  }

  void Place(Point room, Cell object) {
    level_.Place(object, AreaOf(room), [&](Point at) {
      return StepsBetween(at, level_.world.agent) >= 2;
    });
  }

  Point AddDoor(Point room, int side, Color color, DoorState state) {
    Join(room, side);
    At(room).is_locked = state == kLocked;
    level_.grid.Set(At(room).door_places[side], {kDoor, color, state});
    return At(room).door_places[side];
  }

  void OpenNorthWall(Point room) {
    Join(room, kNorth);
    level_.grid.Line(room * pitch_ + kAhead[kEast], kEast, pitch_ - 1, {});
  }

  // So that it faces no object.
  void PlaceAgent(Point room) {
    Type ahead;
    do {
      level_.PlaceAgent(AreaOf(room));
      ahead = level_.grid[level_.world.front()].type();
    } while (ahead != kEmpty && ahead != kWall);
  }

  // Adds doors at random, but none to a locked room, until all are joined.
  void ConnectAll() {
    while (num_groups_ > 1) {
      const Point room{level_.Draw(0, columns_), level_.Draw(0, rows_)};
      const int side = level_.Draw(0, 4);
      const Point other = room + kAhead[side];
      if (Exists(other) && !At(room).is_joined[side] && !At(room).is_locked &&
          !At(other).is_locked) {
        AddDoor(room, side, level_.DrawColor(), kClosed);
      }
    }
  }

 private:
  struct Room {
    Point door_places[4];
    bool is_joined[4];
    bool is_locked;
    int group;  // the same for rooms that can reach each other
  };

  bool Exists(Point room) const {
    return room.x >= 0 && room.y >= 0 && room.x < columns_ && room.y < rows_;
  }
  Room& At(Point room) { return rooms_[room.y * columns_ + room.x]; }
  Area AreaOf(Point room) const {
    return {room * pitch_, pitch_ + 1, pitch_ + 1};
  }

  void Join(Point room, int side) {
    Room &near = At(room), &far = At(room + kAhead[side]);
    near.is_joined[side] = far.is_joined[Opposite(side)] = true;
    const int kept = near.group, merged = far.group;
    num_groups_ -= kept != merged;
    for (Room& each : rooms_) {
      if (each.group == merged) each.group = kept;
    }
  }

  Builder& level_;
  int pitch_, columns_, rows_;
  std::vector<Room> rooms_;
  int num_groups_ = 0;
};

}  // namespace ep2::minigrid

#endif  // ENVPOOL2_ENVS_MINIGRID_ROOM_GRID_H_
