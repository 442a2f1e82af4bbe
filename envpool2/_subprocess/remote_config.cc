#include "envpool2/_subprocess/remote_config.h"

#include <map>
#include <sstream>
#include <string>

namespace ep2 {
namespace {

ep2_dtype DtypeNamed(const std::string& name) {
  static const std::map<std::string, ep2_dtype> dtypes{
      {"bool", EP2_BOOL},       {"int8", EP2_INT8},
      {"uint8", EP2_UINT8},     {"int16", EP2_INT16},
      {"uint16", EP2_UINT16},   {"int32", EP2_INT32},
      {"uint32", EP2_UINT32},   {"int64", EP2_INT64},
      {"uint64", EP2_UINT64},   {"float16", EP2_FLOAT16},
      {"float32", EP2_FLOAT32}, {"float64", EP2_FLOAT64}};
  return dtypes.at(name);
}

template <typename T>
T Next(std::istream& words) {
  T value{};
  words >> value;
  return value;
}

template <typename T>
std::vector<T> Next(std::istream& words, size_t count) {
  std::vector<T> values(count);
  for (T& value : values) words >> value;
  return values;
}

}  // namespace

RemoteConfig::RemoteConfig(Spec& spec)
    : record_bytes(spec.IntOption("record_bytes", 0, 1, INT64_MAX)),
      memory(spec.IntOption("memory", -1, 0, INT32_MAX)) {
  std::istringstream descriptors(spec.TextOption("workers", ""));
  for (int socket, watched, lifeline;
       descriptors >> socket >> watched >> lifeline;) {
    channels.push_back({socket, watched, lifeline});
  }

  // The lines of Records.describe().
  std::istringstream lines(spec.TextOption("fields", ""));
  for (std::string group; lines >> group;) {
    const ep2_dtype dtype = DtypeNamed(Next<std::string>(lines));
    Place place{Next<size_t>(lines), ItemBytes(dtype)};
    const bool discrete = Next<int>(lines);
    Space space = Box(dtype, Next<int64_t>(lines, Next<size_t>(lines)));
    for (int64_t extent : space.shape) place.bytes *= extent;
    if (const size_t bounds = Next<size_t>(lines)) {
      space.low = Next<double>(lines, bounds);
      space.high = Next<double>(lines, bounds);
      space.discrete = discrete;
    }
    std::string path;
    std::getline(lines.ignore(), path);

    (group == "action" ? action : observed).push_back(place);
    if (group == "action") spec.Action(space, path.c_str());
    if (group == "observation") spec.Observation(space, path.c_str());
    if (group == "info") spec.Info(path.c_str(), dtype, space.shape);
  }
  // The size of the pickled options, which are in a file of their own.
  spec.ResetOption("options_bytes", 0);
  spec.AddBytesPerEnv(record_bytes);
}

}  // namespace ep2
