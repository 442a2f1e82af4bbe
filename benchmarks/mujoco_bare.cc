// The limit that the pool is measured against: mj_step and nothing else, on
// the stock model, with no barrier between steps.
#include <mujoco/mujoco.h>

#include <atomic>
#include <thread>
#include <vector>

// Thread t uses data[t]. With `data_per_env`, which is for one thread, env e
// uses data[e]. `states` and `controls` have the axes (step, env, ...), and
// `stepped` is false for the rows in which the pool only reset. A row of
// `controls` has ctrl, mocap_pos and mocap_quat.
extern "C" void replay(const mjModel* model, mjData** data, bool data_per_env,
                       int num_threads, int num_envs, int num_steps,
                       int substeps, const double* states,
                       const double* controls, const bool* stepped) {
  constexpr int kParts = mjSTATE_TIME | mjSTATE_QPOS | mjSTATE_QVEL |
                         mjSTATE_ACT | mjSTATE_WARMSTART;
  constexpr int kInputs = mjSTATE_CTRL | mjSTATE_MOCAP_POS | mjSTATE_MOCAP_QUAT;
  const int state_size = mj_stateSize(model, kParts);
  const int input_size = mj_stateSize(model, kInputs);
  mjcb_time = nullptr;  // MuJoCo's Python bindings make it time every stage.
  std::atomic<int> next_step = 0;
  const auto work = [&](int thread) {
    for (int step; (step = next_step++) < num_steps;) {
      for (int env = 0; env < num_envs; ++env) {
        const int row = step * num_envs + env;
        if (!stepped[row]) continue;
        mjData* own = data[data_per_env ? env : thread];
        mj_setState(model, own, states + row * state_size, kParts);
        mj_setState(model, own, controls + row * input_size, kInputs);
        for (int i = 0; i < substeps; ++i) mj_step(model, own);
      }
    }
  };
  std::vector<std::thread> others;
  for (int thread = 1; thread < num_threads; ++thread) {
    others.emplace_back(work, thread);
  }
  work(0);
  for (std::thread& other : others) other.join();
}
