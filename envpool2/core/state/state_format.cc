#include "envpool2/core/state/state_format.h"

#include <algorithm>
#include <cstring>
#include <string>

#include "envpool2/core/error.h"
#include "envpool2/core/state/checksum.h"
#include "envpool2/field.h"

namespace ep2 {
namespace {

constexpr uint32_t kMagic = 0x53325045;  // "EP2S"
constexpr uint32_t kVersion = 2;

struct Header {
  uint32_t magic;
  uint32_t version;
  uint32_t checksum;  // of all that follows it
  uint32_t row_bytes;
  uint64_t options_digest;
  uint32_t task_digest;
  int32_t max_episode_steps;
  double episode_return;
  int32_t elapsed_step;
  Autoreset autoreset;
  uint8_t phase;
  uint16_t task_version;  // zero in format 1
};
static_assert(sizeof(Header) == StateFormat::kHeaderBytes);

Header HeaderOf(const uint8_t* row) {
  Header header;
  std::memcpy(&header, row, sizeof(header));
  return header;
}

uint32_t ChecksumOf(const uint8_t* row, size_t bytes) {
  constexpr size_t kStart = offsetof(Header, row_bytes);
  return Crc32(row + kStart, bytes - kStart);
}

bool IsPossible(const Header& header) {
  if (header.elapsed_step < 0) return false;
  if (header.version == 1 && header.task_version != 0) return false;
  if (header.phase == kRunning) return header.elapsed_step < INT32_MAX;
  if (header.phase == (kEnded | kFailed)) return header.version > 1;
  return (header.phase & ~kKeepsReturn) == kEnded;
}

std::string DescribeLimit(int32_t steps) {
  return std::to_string(steps == 0 ? -1 : steps);
}

bool HasOptionsOf(const PoolSettings& settings, const Header& header) {
  if (header.version > 1 && header.options_digest == settings.options_digest)
    return true;
  const std::vector<uint64_t>& digests = settings.format_1_digests;
  return std::count(digests.begin(), digests.end(), header.options_digest) > 0;
}

}  // namespace

size_t StateFormat::RowBytesOf(const Task& task) {
  const size_t snapshot_bytes = task.spec().state_bytes;
  return snapshot_bytes == 0 ? 0 : SnapshotOffsetOf(task) + snapshot_bytes;
}

size_t StateFormat::SnapshotOffsetOf(const Task& task) {
  size_t bytes = kHeaderBytes;
  for (const ep2_field& field : task.spec().params) bytes += RowBytes(field);
  return bytes;
}

StateFormat::StateFormat(const Task& task, const PoolSettings& settings)
    : task_(task),
      settings_(settings),
      task_digest_(Crc32(task.entry().id, std::strlen(task.entry().id))),
      row_bytes_(RowBytesOf(task)) {}

void StateFormat::RequireSnapshots() const {
  if (row_bytes_ == 0) {
    Throw(Fault::kRuntime, task_.entry().id, " cannot save or load its state");
  }
}

void StateFormat::Seal(const Progress& progress, uint8_t* row) const {
  const Header header{kMagic,
                      kVersion,
                      0,
                      static_cast<uint32_t>(row_bytes_),
                      settings_.options_digest,
                      task_digest_,
                      settings_.max_episode_steps,
                      progress.episode_return,
                      progress.elapsed_step,
                      settings_.autoreset,
                      progress.phase,
                      static_cast<uint16_t>(task_.extension().state_version)};
  std::memcpy(row, &header, sizeof(header));
  const uint32_t checksum = ChecksumOf(row, row_bytes_);
  std::memcpy(row + offsetof(Header, checksum), &checksum, sizeof(checksum));
}

bool StateFormat::Check(const uint8_t* row, size_t bytes, int32_t index) const {
  const auto require = [index](bool holds, const auto&... cause) {
    if (!holds) Throw(Fault::kValue, "state row ", index, " ", cause...);
  };
  require(bytes >= kHeaderBytes, "is truncated: it has ", bytes,
          " bytes, expected ", row_bytes_);
  const Header header = HeaderOf(row);
  require(header.magic == kMagic, "is damaged, or is not a saved state");
  require(header.version >= 1 && header.version <= kVersion,
          "is damaged or has the unknown format version ", header.version,
          ": this release reads versions 1 to ", kVersion);
  require(bytes >= header.row_bytes, "is truncated or damaged: it has ", bytes,
          " bytes, and its header says ", header.row_bytes);
  require(
      bytes == header.row_bytes && header.checksum == ChecksumOf(row, bytes),
      "is damaged: its checksum does not match");
  require(header.task_digest == task_digest_, "is from another task than ",
          task_.entry().id);
  if (header.max_episode_steps != settings_.max_episode_steps) {
    require(false, "is from a pool with other options: max_episode_steps is ",
            DescribeLimit(header.max_episode_steps), " there and ",
            DescribeLimit(settings_.max_episode_steps), " here");
  }
  require(header.autoreset == settings_.autoreset,
          "is from a pool with other options: autoreset_mode differs");
  const char* id = task_.entry().id;
  require(HasOptionsOf(settings_, header),
          "is from a pool with other options of ", id);
  require(IsPossible(header), "is damaged: its episode is impossible");
  require(!(header.phase & kFailed) || settings_.on_error == OnError::kTruncate,
          "is of an env that has just failed, and loads only with "
          "on_error='truncate'");
  const int32_t present = task_.extension().state_version;
  require(header.task_version <= present, "is from a later release of ", id,
          ": its state has version ", header.task_version,
          ", and this release reads up to ", present);
  if (header.task_version < present) return false;
  require(bytes == row_bytes_, "has ", bytes, " bytes, expected ", row_bytes_,
          ": ", id, " has changed its state without a new state version");
  return true;
}

void StateFormat::Upgrade(const uint8_t* row, size_t bytes, int32_t index,
                          uint8_t* to) const {
  const ep2_upgrade_args args{HeaderOf(row).task_version, row + kHeaderBytes,
                              static_cast<int64_t>(bytes - kHeaderBytes),
                              to + kHeaderBytes,
                              static_cast<int64_t>(row_bytes_ - kHeaderBytes)};
  ep2_error error{};
  const auto upgrade = task_.optional_hooks().upgrade;
  if (!upgrade || !upgrade(&task_.spec(), &args, &error)) {
    Throw(Fault::kValue, "state row ", index, " has version ", args.version,
          " of the state of ", task_.entry().id, ", which cannot be upgraded: ",
          upgrade ? MessageOf(error) : "the task has no upgrade function");
  }
  Seal(ProgressOf(row), to);
}

const uint8_t* StateFormat::Accept(const uint8_t* rows, size_t bytes,
                                   int32_t count,
                                   std::vector<uint8_t>& upgraded,
                                   const uint8_t* mask) const {
  std::vector<bool> is_old;
  for (int32_t i = 0; i < count; ++i) {
    if ((mask && !mask[i]) || Check(rows + i * bytes, bytes, i)) continue;
    is_old.resize(count);
    is_old[i] = true;
  }
  if (is_old.empty()) return rows;
  upgraded.assign(count * row_bytes_, 0);
  for (int32_t i = 0; i < count; ++i) {
    uint8_t* to = upgraded.data() + i * row_bytes_;
    if (is_old[i]) {
      Upgrade(rows + i * bytes, bytes, i, to);
    } else if (!mask || mask[i]) {
      std::memcpy(to, rows + i * bytes, bytes);
    }
  }
  return upgraded.data();
}

Progress StateFormat::ProgressOf(const uint8_t* row) {
  const Header header = HeaderOf(row);
  return {header.phase, header.elapsed_step, header.episode_return};
}

}  // namespace ep2
