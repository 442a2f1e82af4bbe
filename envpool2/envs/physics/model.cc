#include "envpool2/envs/physics/model.h"

#include <sys/mman.h>
#include <unistd.h>

#include <stdexcept>

#include "envpool2/envs/physics/guard.h"

namespace ep2::physics {
namespace {

// Where the system hands out huge pages unasked, the few bytes in use at each
// end of an arena would take 2 MB.
void AvoidHugePages([[maybe_unused]] const mjData& data) {
#ifdef MADV_NOHUGEPAGE
  const auto start = reinterpret_cast<uintptr_t>(data.arena);
  const uintptr_t into_page = start % sysconf(_SC_PAGESIZE);
  madvise(reinterpret_cast<void*>(start - into_page), data.narena + into_page,
          MADV_NOHUGEPAGE);
#endif
}

}  // namespace

Model Compile(const std::string& path, const std::string& xml) {
  char error[1000] = "";
  Model model;
  Guard([&] {
    mjVFS files;
    mj_defaultVFS(&files);
    if (!xml.empty()) {
      mj_addBufferVFS(&files, path.c_str(), xml.data(),
                      static_cast<int>(xml.size()));
    }
    // Not mj_loadXML, which would replace the process's last loaded model.
    if (mjSpec* parsed =
            mj_parseXML(path.c_str(), &files, error, sizeof(error))) {
      model.reset(mj_compile(parsed, &files));
      if (!model) mju_strncpy(error, mjs_getError(parsed), sizeof(error));
      mj_deleteSpec(parsed);
    }
    mj_deleteVFS(&files);
  });
  if (!model) {
    throw std::invalid_argument("cannot load the model " + path + ": " + error);
  }
  return model;
}

bool HasPlainState(const mjModel& model) {
  return model.nplugin == 0 && model.nflex == 0 && model.nhistory == 0 &&
         model.nplastic == 0 && !(model.opt.enableflags & mjENBL_SLEEP);
}

void SkipUnreadWork(mjModel& model) {
  if (!HasPlainState(model)) return;
  model.opt.enableflags &= ~mjENBL_ENERGY;
  model.vis.global.bvactive = 0;
  // One tree is one island, which the solver treats as the whole problem.
  if (model.ntree == 1 && model.opt.integrator != mjINT_DISCRETE) {
    model.opt.disableflags |= mjDSBL_ISLAND;
  }
}

int IdOf(const mjModel& model, mjtObj type, const std::string& name) {
  const int id = mj_name2id(&model, type, name.c_str());
  if (id < 0) {
    throw std::invalid_argument(std::string("the model has no ") +
                                mju_type2Str(type) + " named '" + name + "'");
  }
  return id;
}

Data MakeData(const mjModel& model) {
  Data data;
  Guard([&] { data.reset(mj_makeData(&model)); });
  if (!data) throw std::runtime_error("MuJoCo could not allocate its data");
  AvoidHugePages(*data);
  return data;
}

int64_t ResidentBytesOfData(const mjModel& model) {
  constexpr int64_t kArenaBytesPerDof = 4096;
  return sizeof(mjData) + MakeData(model)->nbuffer +
         kArenaBytesPerDof * model.nv;
}

}  // namespace ep2::physics
