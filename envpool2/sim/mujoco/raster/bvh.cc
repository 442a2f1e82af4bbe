#include "envpool2/sim/mujoco/raster/bvh.h"

#include <algorithm>
#include <numeric>

namespace ep2::physics::raster {
namespace {

// Some of the items, by their places in the sorted order.
struct Run {
  int64_t begin, end;
};

class Builder {
 public:
  Builder(const std::vector<Vec3>& centres, int leaf_size,
          std::vector<Bvh::Node>& nodes)
      : centres_(centres), leaf_size_(leaf_size), nodes_(nodes) {
    order.resize(centres.size());
    std::iota(order.begin(), order.end(), 0);
  }

  int32_t AddNode(Run run) {
    int64_t child_size = leaf_size_;
    while (child_size * kFanOut < run.end - run.begin) child_size *= kFanOut;
    const auto node = static_cast<int32_t>(nodes_.size());
    nodes_.emplace_back();
    if (run.end > run.begin) AddChildren(node, run, child_size);
    return node;
  }

  std::vector<int32_t> order;

 private:
  // Halves the run across its longest side, until the parts fit a child each.
  void AddChildren(int32_t node, Run run, int64_t child_size) {
    const int64_t size = run.end - run.begin;
    if (size <= child_size) {
      const int32_t child = size <= leaf_size_
                                ? ~static_cast<int32_t>(run.begin / leaf_size_)
                                : AddNode(run);
      nodes_[node].children[nodes_[node].count++] = child;
      return;
    }
    const int64_t children = (size + child_size - 1) / child_size;
    const int64_t middle = run.begin + children / 2 * child_size;
    const int axis = LongestAxis(run);
    std::nth_element(order.begin() + run.begin, order.begin() + middle,
                     order.begin() + run.end, [&](int32_t a, int32_t b) {
                       const float left = centres_[a][axis];
                       const float right = centres_[b][axis];
                       return left < right || (left == right && a < b);
                     });
    AddChildren(node, {run.begin, middle}, child_size);
    AddChildren(node, {middle, run.end}, child_size);
  }

  int LongestAxis(Run run) const {
    Bounds bounds;
    for (int64_t i = run.begin; i < run.end; ++i)
      bounds.Add(centres_[order[i]]);
    const Vec3 size = bounds.half_size();
    return size.x >= size.y && size.x >= size.z ? 0 : size.y >= size.z ? 1 : 2;
  }

  const std::vector<Vec3>& centres_;
  const int leaf_size_;
  std::vector<Bvh::Node>& nodes_;
};

Bounds FitNode(std::vector<Bvh::Node>& nodes, int32_t index,
               const std::vector<Bounds>& leaves) {
  Bvh::Node& node = nodes[index];
  Bounds all;
  for (int i = 0; i < node.count; ++i) {
    const int32_t child = node.children[i];
    const Bounds bounds =
        child < 0 ? leaves[~child] : FitNode(nodes, child, leaves);
    for (int axis = 0; axis < 3; ++axis) {
      node.low[axis][i] = bounds.low[axis];
      node.high[axis][i] = bounds.high[axis];
    }
    all.Add(bounds);
  }
  return all;
}

}  // namespace

std::vector<int32_t> Bvh::Build(const std::vector<Vec3>& centres,
                                int leaf_size) {
  nodes.clear();
  Builder builder(centres, leaf_size, nodes);
  builder.AddNode({0, static_cast<int64_t>(centres.size())});
  return std::move(builder.order);
}

void Bvh::Fit(const std::vector<Bounds>& leaves) {
  bounds = FitNode(nodes, 0, leaves);
}

}  // namespace ep2::physics::raster
