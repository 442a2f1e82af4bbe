// Lays out CarRacing's observation: the field, the car and the dashboard.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <string_view>

#include "envpool2/envs/box2d/race.h"

namespace ep2::box2d {
namespace {

constexpr Rgb kBlack = {0, 0, 0}, kWhite = {255, 255, 255}, kRed = {255, 0, 0};

// Follows the car from above, and zooms in during the first second.
class Camera {
 public:
  Camera(Canvas& canvas, const Race& race) : canvas_(canvas) {
    const b2Transform& pose = race.car.hull->GetTransform();
    const double progress = std::min(race.seconds, 1.0);
    const double zoom = 0.6 * (1 - progress) + 16.2 * progress;
    middle_ = {pose.p.x, pose.p.y};
    cos_ = zoom * pose.q.c;
    sin_ = zoom * pose.q.s;
    sight_ = kFarthestPixel / zoom + kLargestShape;
  }

  template <typename Corner>
  void Fill(const Corner* corners, int count, Canvas::Ink ink) const {
    Pixel pixels[Canvas::kMaxCorners];
    for (int i = 0; i < count; ++i) {
      const double x = corners[i].x - middle_.x, y = corners[i].y - middle_.y;
      pixels[i] = {static_cast<float>(kCarX + cos_ * x + sin_ * y),
                   static_cast<float>(kCarY + sin_ * x - cos_ * y)};
    }
    canvas_.Fill(pixels, count, ink);
  }

  void FillIfNear(const Quad& quad, Canvas::Ink ink) const {
    const double x = quad[0].x - middle_.x, y = quad[0].y - middle_.y;
    if (x * x + y * y < sight_ * sight_) Fill(quad.data(), 4, ink);
  }

  void FillOnBody(const b2Body& body, const b2Vec2* corners, int count,
                  Canvas::Ink ink) const {
    b2Vec2 placed[Canvas::kMaxCorners];
    for (int i = 0; i < count; ++i) placed[i] = body.GetWorldPoint(corners[i]);
    Fill(placed, count, ink);
  }

  void FillBody(const b2Body& body, Canvas::Ink ink) const {
    for (auto* part = body.GetFixtureList(); part; part = part->GetNext()) {
      const auto& shape = *static_cast<const b2PolygonShape*>(part->GetShape());
      FillOnBody(body, shape.m_vertices, shape.m_count, ink);
    }
  }

 private:
  static constexpr double kCarX = kWindowWidth / 2,
                          kCarY = kWindowHeight * 0.75;
  static constexpr double kFarthestPixel = 782;  // from the car
  static constexpr double kLargestShape = 24;    // in metres

  Canvas& canvas_;
  Point middle_;
  double cos_, sin_, sight_;
};

Quad Square(double x, double y, double side) {
  return {{{x, y}, {x + side, y}, {x + side, y + side}, {x, y + side}}};
}

void DrawField(const Race& race, const Camera& camera, Canvas& canvas) {
  const Quad field = Square(-kPlayfield, -kPlayfield, 2 * kPlayfield);
  camera.Fill(field.data(), 4, canvas.Mix(race.colors.field));
  const Canvas::Ink grass = canvas.Mix(race.colors.grass);
  constexpr double kPatch = kPlayfield / 20;
  for (int x = -20; x < 20; x += 2) {
    for (int y = -20; y < 20; y += 2) {
      camera.FillIfNear(Square(x * kPatch, y * kPatch, kPatch), grass);
    }
  }

  Canvas::Ink shades[Colors::kShades];
  for (int i = 0; i < Colors::kShades; ++i) {
    shades[i] = canvas.Mix(race.colors.road[i]);
  }
  const Canvas::Ink stripes[] = {canvas.Mix(kWhite), canvas.Mix(kRed)};
  for (size_t i = 0; i < race.track.tiles.size(); ++i) {
    const Tile& tile = race.track.tiles[i];
    const bool is_shaded = race.tile_states[i] == kUntouched;
    camera.FillIfNear(tile.road, shades[is_shaded ? i % Colors::kShades : 0]);
    if (tile.kerb) camera.FillIfNear(*tile.kerb, stripes[i % 2]);
  }
}

void DrawCar(const Car& car, const Camera& camera, Canvas& canvas) {
  const Canvas::Ink tyre = canvas.Mix(kBlack), mark = canvas.Mix({77, 77, 77});
  for (const Wheel& wheel : car.wheels) {
    camera.FillBody(*wheel.body, tyre);
    // An arc of the tyre is lighter. What is on the underside is hidden.
    double ends[2];
    int hidden = 0;
    for (int i : {0, 1}) {
      const double angle = wheel.phase + 1.2 * i;
      const bool is_under = std::sin(angle) > 0;
      hidden += is_under;
      ends[i] =
          kWheelRadius * (is_under ? Sign(std::cos(angle)) : std::cos(angle));
    }
    if (hidden == 2) continue;
    const b2Vec2 arc[] = {
        Point{-kWheelHalfWidth, ends[0]}, Point{kWheelHalfWidth, ends[0]},
        Point{kWheelHalfWidth, ends[1]}, Point{-kWheelHalfWidth, ends[1]}};
    camera.FillOnBody(*wheel.body, arc, 4, mark);
  }
  camera.FillBody(*car.hull, canvas.Mix({204, 0, 0}));
}

void DrawGauges(const Car& car, Canvas& canvas) {
  // In fortieths of the window, from its bottom left corner.
  const auto bar = [&](double x, double y, double width, double height,
                       Rgb color) {
    const auto pixel = [](double across, double up) -> Pixel {
      return {std::trunc(static_cast<float>(across * kWindowWidth / 40)) + 0.5f,
              std::trunc(static_cast<float>((40 - up) * kWindowHeight / 40)) +
                  0.5f};
    };
    canvas.FillBox(pixel(x, y), pixel(x + width, y + height),
                   canvas.Mix(color));
  };
  const auto shows = [](double value) { return std::abs(value) > 1e-4; };
  bar(0, 0, 40, 5, kBlack);
  const double speed = car.hull->GetLinearVelocity().Length();
  if (shows(speed)) bar(5, 1, 1, 0.02 * speed, kWhite);
  for (int i = 0; i < 4; ++i) {
    const Rgb color = i < 2 ? Rgb{0, 0, 255} : Rgb{51, 0, 255};
    const double spin = car.wheels[i].spin;
    if (shows(spin)) bar(7 + i, 1, 1, 0.01 * spin, color);
  }
  const double steering = car.wheels[0].joint->GetJointAngle();
  if (shows(steering)) bar(20, 2, -10 * steering, 2, {0, 255, 0});
  const double yaw = car.hull->GetAngularVelocity();
  if (shows(yaw)) bar(30, 2, -0.8 * yaw, 2, kRed);
}

// Gymnasium uses a font. At this size, seven segments look much the same.
void DrawScore(double score, Canvas& canvas) {
  struct Stroke {
    Pixel from, to;
  };
  constexpr Stroke kStrokes[] = {
      {{5, 4}, {18, 8}},   {{17, 7}, {21, 18}}, {{17, 19}, {21, 30}},
      {{5, 29}, {18, 33}}, {{2, 19}, {6, 30}},  {{2, 7}, {6, 18}},
      {{5, 16}, {18, 20}}, {{10, 5}, {15, 33}}, {{2, 20}, {11, 24}}};
  constexpr int kDigits[] = {0x3f, 0x80, 0x5b, 0x4f, 0x66,
                             0x6d, 0x7d, 0x07, 0x7f, 0x6f};
  constexpr int kMinus = 0x100;
  const auto width_of = [](char symbol) {
    return symbol == '-' ? 14.f : 24.75f;
  };

  char buffer[16];
  std::snprintf(buffer, sizeof(buffer), "%04.0f", score);
  const std::string_view text = buffer;
  float left = 60;
  for (char symbol : text) left -= width_of(symbol) / 2;
  constexpr float kTop = 727.5f;
  const Canvas::Ink white = canvas.Mix(kWhite);
  for (char symbol : text) {
    const bool is_digit = symbol >= '0' && symbol <= '9';
    int strokes = is_digit ? kDigits[symbol - '0'] : kMinus;
    for (; strokes != 0; strokes &= strokes - 1) {
      const auto [from, to] = kStrokes[__builtin_ctz(strokes)];
      canvas.FillBox({left + from.x, kTop + from.y}, {left + to.x, kTop + to.y},
                     white);
    }
    left += width_of(symbol);
  }
}

}  // namespace

void DrawRace(const Race& race, uint8_t* image) {
  thread_local Canvas canvas;
  canvas.Clear();
  const Camera camera(canvas, race);
  DrawField(race, camera, canvas);
  DrawCar(race.car, camera, canvas);
  DrawGauges(race.car, canvas);
  DrawScore(race.shown_score, canvas);
  canvas.Finish(image);
}

}  // namespace ep2::box2d
