// Builds a level of equal square rooms. A room is named by column and row.
#ifndef ENVPOOL2_ENVS_MINIGRID_ROOM_GRID_H_
#define ENVPOOL2_ENVS_MINIGRID_ROOM_GRID_H_

#include <vector>

#include "envpool2/envs/minigrid/builder.h"

namespace ep2::minigrid {

inline constexpr Point kFirstRoom = {0, 0}, kSecondRoom = {1, 0};
inline constexpr Point kMiddleRoom = {1, 1};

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

  bool Exists(Point room) const {
    return Area{{0, 0}, columns_, rows_}.Contains(room);
  }
  // With its walls.
  Area AreaOf(Point room) const {
    return {room * pitch_, pitch_ + 1, pitch_ + 1};
  }
  Point RoomOf(Point at) const { return {at.x / pitch_, at.y / pitch_}; }
  Point DoorPlace(Point room, int side) { return At(room).door_places[side]; }
  bool IsJoined(Point room, int side) { return At(room).is_joined[side]; }
  bool CanJoin(Point room, int side) {
    return Exists(room + kAhead[side]) && !IsJoined(room, side);
  }
  bool is_connected() const { return num_groups_ == 1; }

  Point DrawRoom() { return {level_.Draw(0, columns_), level_.Draw(0, rows_)}; }

  Point Place(Point room, Cell object) {
    return level_.Place(object, AreaOf(room), [&](Point at) {
      return StepsBetween(at, level_.world.agent) >= 2;
    });
  }

  Point AddDoor(Point room, int side, Color color, DoorState state) {
    Join(room, side);
    At(room).is_locked = state == kLocked;
    level_.grid.Set(DoorPlace(room, side), {kDoor, color, state});
    return DoorPlace(room, side);
  }

  // Removes its north or west wall.
  void OpenWall(Point room, int side) {
    Join(room, side);
    const int along = side == kNorth ? kEast : kSouth;
    level_.grid.Line(room * pitch_ + kAhead[along], along, pitch_ - 1, {});
  }

  // So that it faces no object.
  void PlaceAgent(Point room) {
    const World& world = level_.world;
    for (int tries = 1;; ++tries) {
      level_.PlaceAgent(AreaOf(room));
      if (!FacesObject(world.agent, world.direction)) return;
      if (tries == kTriesBeforeDoubt && !HasClearView(room)) throw DeadEnd();
    }
  }

  // Draws a wall, and adds a door unless it has one or is of a locked room.
  template <typename Colors>
  void TryToConnect(const Colors& colors) {
    const Point room = DrawRoom();
    const int side = level_.Draw(0, 4);
    if (CanJoin(room, side) && !At(room).is_locked &&
        !At(room + kAhead[side]).is_locked) {
      AddDoor(room, side, level_.DrawFrom(colors), kClosed);
    }
  }

  void ConnectAll() {
    while (!is_connected()) TryToConnect(kPalette);
  }

 private:
  static constexpr int kTriesBeforeDoubt = 32;

  struct Room {
    Point door_places[4];
    bool is_joined[4];
    bool is_locked;
    int group;  // the same for rooms that can reach each other
  };

  Room& At(Point room) { return rooms_[room.y * columns_ + room.x]; }

  bool FacesObject(Point at, int direction) const {
    const Type ahead = level_.grid[at + kAhead[direction]].type();
    return ahead != kEmpty && ahead != kWall;
  }

  // Whether the agent can stand anywhere in the room without facing an object.
  bool HasClearView(Point room) const {
    bool found = false;
    AreaOf(room).ForEachPoint([&](Point at) {
      for (int direction = 0; direction < 4; ++direction) {
        found |= level_.grid[at].is_empty() && !FacesObject(at, direction);
      }
    });
    return found;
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
