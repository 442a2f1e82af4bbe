// flatten_observation: all fields of an observation in one vector, or in
// one for each agent.
#include <algorithm>
#include <cstring>
#include <memory>
#include <utility>
#include <vector>

#include "envpool2/core/borrowed.h"
#include "envpool2/core/compose/composite.h"
#include "envpool2/core/compose/convert.h"
#include "envpool2/core/error.h"
#include "envpool2/field.h"

namespace ep2 {
namespace compose {
namespace {

size_t VectorsPerEnv(const Task& task) {
  return std::max(task.num_agents(), 1);
}

// A FlatPiece, with what follows from its field. The sizes are for one vector.
struct Piece : FlatPiece {
  ep2_dtype dtype;
  size_t items, row_bytes;
  size_t length;  // in the vector
};

class FlatteningEnvs final : public TaskEnvs {
 public:
  FlatteningEnvs(const Task& task, int32_t num_envs,
                 const std::vector<Piece>& pieces, const ep2_field& flat)
      : TaskEnvs(task, num_envs),
        pieces_(pieces),
        dtype_(flat.dtype),
        item_bytes_(ItemBytes(dtype_)),
        vectors_(VectorsPerEnv(task)),
        row_bytes_(RowBytes(flat) / vectors_) {
    const uint8_t one = 1;
    Convert(EP2_BOOL, &one, dtype_, &one_, 1);
  }

  void Observe(const ep2_tile& tile, RowList rows,
               void* const* fields) override {
    Borrowed<FieldRoom, FlatteningEnvs> room;
    void* const* own = room->For(task().spec(), tile.count, fields + 1);
    TaskEnvs::Observe(tile, rows, own);
    for (int32_t i = 0; i < rows.count; ++i) {
      const size_t first = rows[i] * vectors_;
      for (size_t vector = first; vector < first + vectors_; ++vector) {
        WriteVector(own, vector, static_cast<uint8_t*>(fields[0]));
      }
    }
  }

 private:
  void WriteVector(void* const* own, size_t vector, uint8_t* flat) const {
    uint8_t* to = flat + vector * row_bytes_;
    for (const Piece& piece : pieces_) {
      const auto* from = static_cast<const uint8_t*>(own[piece.field]) +
                         vector * piece.row_bytes;
      if (piece.counts.empty()) {
        Convert(piece.dtype, from, dtype_, to, piece.items);
      } else {
        WriteOneHot(piece, from, to);
      }
      to += piece.length * item_bytes_;
    }
  }

  // A value outside its space gives zeros alone.
  void WriteOneHot(const Piece& piece, const uint8_t* from, uint8_t* to) const {
    std::memset(to, 0, piece.length * item_bytes_);
    const ep2_dtype wide = piece.dtype == EP2_UINT64 ? EP2_UINT64 : EP2_INT64;
    for (size_t i = 0; i < piece.items; ++i) {
      uint64_t value;
      Convert(piece.dtype, from + i * ItemBytes(piece.dtype), wide, &value, 1);
      const uint64_t place = value - piece.starts[i];
      if (place < static_cast<uint64_t>(piece.counts[i])) {
        std::memcpy(to + place * item_bytes_, &one_, item_bytes_);
      }
      to += piece.counts[i] * item_bytes_;
    }
  }

  const std::vector<Piece>& pieces_;
  const ep2_dtype dtype_;
  const size_t item_bytes_, vectors_, row_bytes_;
  uint64_t one_ = 0;  // its first bytes are a 1 of the dtype
};

class Flatten final : public Decorator {
 public:
  Flatten(SharedTask task, std::vector<FlatPiece> pieces, ep2_dtype dtype)
      : Decorator(std::move(task)), flat_(Unbounded({})) {
    flat_.path = "";
    flat_.dtype = dtype;
    if (inner().num_agents() > 0) {
      flat_.shape[flat_.rank++] = inner().num_agents();
    }
    int64_t& length = flat_.shape[flat_.rank++];
    for (FlatPiece& piece : pieces) {
      pieces_.push_back(Measured(std::move(piece)));
      length += pieces_.back().length;
    }
    spec_.observation = {&flat_, 1};
  }

 private:
  Piece Measured(FlatPiece piece) const {
    const ep2_fields fields = inner().spec().observation;
    const auto require = [this](bool holds) {
      if (!holds) Throw(Fault::kValue, facts_.id, " cannot be flattened so");
    };
    require(piece.field >= 0 && piece.field < fields.count);
    const ep2_field& field = fields.items[piece.field];
    const size_t items = RowItems(field) / VectorsPerEnv(inner());
    require(piece.starts.size() == piece.counts.size() &&
            (piece.counts.empty() || piece.counts.size() == items));
    size_t length = piece.counts.empty() ? items : 0;
    for (const int64_t count : piece.counts) {
      require(count > 0 && count <= INT32_MAX);
      length += count;
    }
    return {std::move(piece), field.dtype, items,
            items * ItemBytes(field.dtype), length};
  }

  std::unique_ptr<Envs> Create(int32_t num_envs) const override {
    // One array that keeps its dtype has the same bytes when it is flat.
    const bool only_reshapes =
        inner().spec().observation.count == 1 && pieces_.size() == 1 &&
        pieces_[0].counts.empty() && pieces_[0].dtype == flat_.dtype;
    if (only_reshapes) return std::make_unique<TaskEnvs>(inner(), num_envs);
    return std::make_unique<FlatteningEnvs>(inner(), num_envs, pieces_, flat_);
  }

  ep2_field flat_;
  std::vector<Piece> pieces_;
};

}  // namespace
}  // namespace compose

SharedTask FlattenObservations(SharedTask task, std::vector<FlatPiece> pieces,
                               ep2_dtype dtype) {
  return compose::Composite::Finish(std::make_shared<compose::Flatten>(
      std::move(task), std::move(pieces), dtype));
}

}  // namespace ep2
