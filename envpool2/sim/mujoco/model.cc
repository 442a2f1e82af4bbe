#include "envpool2/sim/mujoco/model.h"

#include <sys/mman.h>
#include <unistd.h>

#include <new>
#include <stdexcept>

#include "envpool2/sim/mujoco/contact_pairs.h"
#include "envpool2/sim/mujoco/guard.h"
#include "envpool2/sim/mujoco/safe_range.h"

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

// A model's source, which can be edited and compiled more than once.
class Source {
 public:
  // Not mj_loadXML, which would replace the process's last loaded model.
  Source(const std::string& path, const std::string& xml) : path_(path) {
    char error[1000] = "";
    Guard([&] {
      mjVFS files;
      mj_defaultVFS(&files);
      if (!xml.empty()) {
        mj_addBufferVFS(&files, path.c_str(), xml.data(),
                        static_cast<int>(xml.size()));
      }
      spec_.reset(mj_parseXML(path.c_str(), &files, error, sizeof(error)));
      mj_deleteVFS(&files);
    });
    if (!spec_) Refuse(error);
  }

  mjSpec& spec() { return *spec_; }

  Model Compile() {
    Model model;
    Guard([&] { model.reset(mj_compile(spec_.get(), nullptr)); });
    if (!model) Refuse(mjs_getError(spec_.get()));
    RequireSafePoses(*model);
    StopAtDivergence(*model);
    return model;
  }

 private:
  [[noreturn]] void Refuse(const char* error) const {
    ThrowIfOutOfMemory(error);
    throw std::invalid_argument("cannot load the model " + path_ + ": " +
                                error);
  }

  std::string path_;
  std::unique_ptr<mjSpec, Deleter> spec_;
};

}  // namespace

Model Compile(const std::string& path, const std::string& xml, Tuning tuning) {
  Source source(path, xml);
  Model model = source.Compile();
  if (tuning == Tuning::kNone) return model;

  if (const GeomPairs pairs = PairsWorthListing(*model); !pairs.empty()) {
    Guard([&] { AddPairs(pairs, *model, source.spec()); });
    model = source.Compile();
    StopSearchingForPairs(*model);
  }
  model->opt.enableflags &= ~mjENBL_ENERGY;
  model->vis.global.bvactive = 0;
  // One tree is one island, which the solver treats as the whole problem.
  if (model->ntree == 1) model->opt.disableflags |= mjDSBL_ISLAND;
  return model;
}

bool HasPlainState(const mjModel& model) {
  return model.nplugin == 0 && model.nflex == 0 && model.nhistory == 0 &&
         model.nplastic == 0 && !(model.opt.enableflags & mjENBL_SLEEP);
}

std::vector<mjtByte> SameFramesUnlessColliding(const mjModel& model) {
  std::vector<mjtByte> frames(model.ngeom, mjSAMEFRAME_BODY);
  const auto keep = [&](int geom) {
    frames[geom] = model.geom_sameframe[geom];
  };
  for (int geom = 0; geom < model.ngeom; ++geom) {
    if (model.geom_contype[geom] || model.geom_conaffinity[geom]) keep(geom);
  }
  for (int pair = 0; pair < model.npair; ++pair) {
    keep(model.pair_geom1[pair]);
    keep(model.pair_geom2[pair]);
  }
  return frames;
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
  if (!data) throw std::bad_alloc();
  AvoidHugePages(*data);
  return data;
}

int64_t ResidentBytesOf(const mjData& data, const mjModel& model) {
  constexpr int64_t kArenaBytesPerDof = 4096;
  return sizeof(mjData) + data.nbuffer + kArenaBytesPerDof * model.nv;
}

}  // namespace ep2::physics
