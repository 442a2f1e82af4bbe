#include "envpool2/sim/mujoco/raster/renderer.h"

#include <algorithm>

#include "envpool2/sim/mujoco/guard.h"
#include "envpool2/sim/mujoco/model.h"
#include "envpool2/sim/mujoco/raster/assets.h"
#include "envpool2/sim/mujoco/raster/canvas.h"
#include "envpool2/sim/mujoco/raster/scene.h"
#include "envpool2/sim/mujoco/workspaces.h"

namespace ep2::physics::raster {
namespace {

// Has MuJoCo list the geoms, the lights and the camera of a posture. It has an
// mjData of its own, so that drawing cannot disturb a simulation.
class Stage {
 public:
  explicit Stage(const mjModel& model) : data_(MakeData(model)) {
    mjv_defaultScene(&scene_);
    mjv_defaultOption(&option_);
    for (const mjtVisFlag flag :
         {mjVIS_FLEXVERT, mjVIS_FLEXEDGE, mjVIS_FLEXFACE, mjVIS_FLEXSKIN,
          mjVIS_RANGEFINDER}) {
      option_.flags[flag] = false;
    }
  }
  Stage(const Stage&) = delete;
  ~Stage() { mjv_freeScene(&scene_); }

  const mjvScene& Show(const mjModel& model, const Posture& posture,
                       mjvCamera camera) {
    Guard(model, *data_, [&] {
      Place(model, posture);
      int room = scene_.maxgeom;
      if (room == 0) room = model.ngeom + model.nsite + 1;
      // A tendon has as many pieces as its path needs.
      for (;; room *= 2) {
        if (room != scene_.maxgeom) mjv_makeScene(&model, &scene_, room);
        mjv_updateScene(&model, data_.get(), &option_, nullptr, &camera,
                        mjCAT_ALL, &scene_);
        if (scene_.ngeom < room) break;
      }
    });
    return scene_;
  }

 private:
  void Place(const mjModel& model, const Posture& posture) {
    mjData& data = *data_;
    std::copy_n(posture.qpos ? posture.qpos : model.qpos0, model.nq, data.qpos);
    for (int body = 0; model.nmocap > 0 && body < model.nbody; ++body) {
      const int id = model.body_mocapid[body];
      if (id < 0) continue;
      mju_copy3(data.mocap_pos + 3 * id, posture.mocap_pos
                                             ? posture.mocap_pos + 3 * id
                                             : model.body_pos + 3 * body);
      mju_copy4(data.mocap_quat + 4 * id, posture.mocap_quat
                                              ? posture.mocap_quat + 4 * id
                                              : model.body_quat + 4 * body);
    }
    mj_kinematics(&model, &data);
    mj_comPos(&model, &data);
    mj_camlight(&model, &data);
    mj_tendon(&model, &data);
  }

  Data data_;
  mjvOption option_;
  mjvScene scene_;
};

// What one thread draws with.
struct Studio {
  Studio(const mjModel& model, int width, int height)
      : stage(model), canvas(width, height) {}

  Stage stage;
  Scene scene;
  Canvas canvas;
};

}  // namespace

struct Renderer::Shared {
  explicit Shared(const mjModel& model) : model(model), assets(model) {}

  const mjModel& model;
  Assets assets;
  Workspaces<std::unique_ptr<Studio>> studios;
};

Renderer::Renderer(const mjModel& model, const Settings& settings)
    : settings_(settings), shared_(std::make_unique<Shared>(model)) {}

Renderer::~Renderer() = default;

void Renderer::Draw(const mjModel& own, const Posture& posture, uint8_t* rgb,
                    float* depth) const {
  mjModel model = own;
  // mj_setConst forgets an extent that the XML gave, which sets the near plane.
  model.stat = shared_->model.stat;
  // MuJoCo would not move bodies that start asleep.
  model.opt.enableflags &= ~mjENBL_SLEEP;
  const int width = settings_.width, height = settings_.height;
  const auto studio = shared_->studios.Borrow(
      [&] { return std::make_unique<Studio>(shared_->model, width, height); });
  const mjvScene& source = studio->stage.Show(model, posture, settings_.camera);
  studio->scene.Arrange(source, model, shared_->assets, width, height);
  auto* draw = baseline::Draw;
#ifdef __x86_64__
  if (settings_.may_use_avx2) draw = avx2::Draw;
#endif
  draw(studio->scene, studio->canvas, {rgb, depth});
}

}  // namespace ep2::physics::raster
