// Copies the engine's hidden state: warm starts, contacts and the broad phase.
//
// What the next step computes anew is left out. That includes the geometry of
// contacts, since no task steps a sleeping body.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "envpool2/envs/box2d/scene.h"

namespace {

using ep2::Archive;
using ep2::ByteReader;
using ep2::ByteWriter;
using ep2::RequireValid;
using ep2::box2d::BodyState;
using ep2::box2d::Scene;

constexpr uint16_t kLeafBit = 0x8000;

// Far beyond any scene, and small enough that no step overflows.
bool IsModest(float number) { return std::abs(number) < 1e9f; }

void SnapshotNumber(Archive& archive, const char* name, float& number) {
  archive.Field(name, number);
  archive.Require(IsModest(number), name);
}

void SnapshotVector(Archive& archive, const char* name, b2Vec2& vector) {
  float xy[] = {vector.x, vector.y};
  archive.Field(name, xy);
  archive.Require(IsModest(xy[0]) && IsModest(xy[1]), name);
  vector = {xy[0], xy[1]};
}

float TakeNumber(ByteReader& in) {
  const float number = in.Take<float>();
  RequireValid(IsModest(number), "number");
  return number;
}

b2Vec2 TakeVector(ByteReader& in) { return {TakeNumber(in), TakeNumber(in)}; }

bool Moves(const b2Fixture* fixture) {
  return fixture->GetBody()->GetType() == b2_dynamicBody;
}

}  // namespace

// The patched engine's classes name this as a friend.
struct b2StateAccess {
  static void GetState(const b2Body& body, BodyState& state) {
    state.centre = body.m_sweep.c;
    state.angle = body.m_sweep.a;
    state.velocity = body.m_linearVelocity;
    state.spin = body.m_angularVelocity;
    state.sleep_time = body.m_sleepTime;
    state.is_awake = body.IsAwake();
  }

  static void SetState(b2Body& body, const BodyState& state) {
    body.SetAwake(false);  // Clears its forces.
    body.m_sweep.c0 = body.m_sweep.c = state.centre;
    body.m_sweep.a0 = body.m_sweep.a = state.angle;
    body.SynchronizeTransform();
    body.m_linearVelocity = state.velocity;
    body.m_angularVelocity = state.spin;
    body.m_sleepTime = state.sleep_time;
    if (state.is_awake) body.m_flags |= b2Body::e_awakeFlag;
  }

  // `hinge` is null where the archive only takes the layout.
  static void SnapshotHinge(Archive& archive, b2RevoluteJoint* hinge) {
    std::array<float, 4> impulses{};
    b2LimitState limit = e_inactiveLimit;
    if (archive.saving()) {
      impulses = {hinge->m_impulse.x, hinge->m_impulse.y, hinge->m_impulse.z,
                  hinge->m_motorImpulse};
      limit = hinge->m_limitState;
    }
    for (float& impulse : impulses) SnapshotNumber(archive, "impulse", impulse);
    archive.Bounded<uint8_t>("joint", limit, e_inactiveLimit, e_atUpperLimit);
    if (!archive.loading()) return;
    hinge->m_impulse = {impulses[0], impulses[1], impulses[2]};
    hinge->m_motorImpulse = impulses[3];
    hinge->m_limitState = limit;
  }

  // Oldest first: the solver's order follows from the order of creation.
  __attribute__((noinline)) static void SaveContacts(const b2World& world,
                                                     ByteWriter& out) {
    out.Put<uint16_t>(world.GetContactCount());
    const b2Contact* contact = world.GetContactList();
    while (contact && contact->m_next) contact = contact->m_next;
    for (; contact; contact = contact->m_prev) {
      const b2Manifold& manifold = contact->m_manifold;
      out.Put<uint16_t>(Scene::IndexOf(contact->m_fixtureA));
      out.Put<uint16_t>(Scene::IndexOf(contact->m_fixtureB));
      out.Put<uint8_t>(IsSensor(*contact) ? contact->IsTouching()
                                          : manifold.pointCount);
      for (int i = 0; i < manifold.pointCount; ++i) {
        out.Put(manifold.points[i].id.key);
        out.Put(manifold.points[i].normalImpulse);
        out.Put(manifold.points[i].tangentImpulse);
      }
    }
  }

  __attribute__((noinline)) static void LoadContacts(Scene& scene,
                                                     ByteReader& in) {
    b2ContactManager& manager = scene.world_->m_contactManager;
    while (b2Contact* contact = manager.m_contactList) {
      contact->m_flags &= ~b2Contact::e_touchingFlag;  // Tells no listener.
      manager.Destroy(contact);
    }
    const int count = in.Take<uint16_t>();
    for (int made = 1; made <= count; ++made) {
      b2Fixture* first = TakeFixture(scene, in);
      b2Fixture* second = TakeFixture(scene, in);
      manager.AddPair(first->m_proxies, second->m_proxies);
      RequireValid(manager.m_contactCount == made, "contact");

      b2Contact& contact = *manager.m_contactList;
      const int touches =
          in.TakeBelow<uint8_t>(b2_maxManifoldPoints + 1, "contact");
      b2Manifold manifold;
      std::memset(static_cast<void*>(&manifold), 0, sizeof(manifold));
      manifold.pointCount = IsSensor(contact) ? 0 : touches;
      for (int i = 0; i < manifold.pointCount; ++i) {
        manifold.points[i].id.key = in.Take<uint32_t>();
        manifold.points[i].normalImpulse = TakeNumber(in);
        manifold.points[i].tangentImpulse = TakeNumber(in);
      }
      contact.m_manifold = manifold;
      if (touches) contact.m_flags |= b2Contact::e_touchingFlag;
    }
  }

  // The ids of the tree's leaves order new contacts. Its shape decides in which
  // order they are freed, and so which ids the next episode gets.
  __attribute__((noinline)) static void SaveTree(const b2World& world,
                                                 ByteWriter& out) {
    const b2DynamicTree& tree = world.m_contactManager.m_broadPhase.m_tree;
    out.Put<uint16_t>(tree.m_nodeCapacity);
    SaveBranch(tree.m_nodes, tree.m_root, out);
    for (int id = tree.m_freeList; id >= 0; id = tree.m_nodes[id].next) {
      out.Put<uint16_t>(id);
    }
  }

  static void SaveBranch(const b2TreeNode* nodes, int id, ByteWriter& out) {
    const b2TreeNode& node = nodes[id];
    out.Put<uint16_t>(node.IsLeaf() ? id | kLeafBit : id);
    if (node.IsLeaf()) {
      const b2Fixture* fixture = ProxyOf(node).fixture;
      out.Put<uint16_t>(Scene::IndexOf(fixture));
      if (Moves(fixture)) out.Put(node.aabb);
    } else {
      SaveBranch(nodes, node.child1, out);
      SaveBranch(nodes, node.child2, out);
    }
  }

  // Checks a whole tree before any of it reaches the engine.
  class TreeLoader {
   public:
    TreeLoader(Scene& scene, ByteReader& in)
        : scene_(scene),
          in_(in),
          broad_phase_(scene.world_->m_contactManager.m_broadPhase),
          nodes_(in.TakeBelow<uint16_t>(kLeafBit, "tree")),
          is_taken_(nodes_.size()),
          is_placed_(scene.fixtures_.size()) {}

    __attribute__((noinline)) void Load() {
      const int root = TakeBranch(b2_nullNode, 0);
      const int used = 2 * static_cast<int>(is_placed_.size()) - 1;
      RequireValid(num_taken_ == used, "tree");
      int first_free = b2_nullNode;
      for (int* link = &first_free; num_taken_ < Capacity();) {
        b2TreeNode& node = nodes_[*link = Claim(in_.Take<uint16_t>())];
        node.height = -1;
        node.next = b2_nullNode;
        link = &node.next;
      }

      b2DynamicTree& tree = broad_phase_.m_tree;
      void* storage = b2Alloc(Capacity() * sizeof(b2TreeNode));
      b2Free(tree.m_nodes);
      tree.m_nodes = static_cast<b2TreeNode*>(storage);
      std::copy(nodes_.begin(), nodes_.end(), tree.m_nodes);
      tree.m_nodeCapacity = Capacity();
      tree.m_root = root;
      tree.m_freeList = first_free;
      for (int id = 0; id < Capacity(); ++id) {
        if (nodes_[id].height == 0) ProxyOf(nodes_[id]).proxyId = id;
      }
      // As after any step.
      broad_phase_.m_moveCount = 0;
      scene_.world_->m_flags &= ~b2World::e_newFixture;
      scene_.world_->m_inv_dt0 = 1 / float{ep2::box2d::kSecondsPerStep};
    }

   private:
    static constexpr int kMaxDepth = 256;  // The engine keeps it balanced.

    int Capacity() const { return static_cast<int>(nodes_.size()); }

    int Claim(int id) {
      RequireValid(id < Capacity() && !is_taken_[id], "tree");
      is_taken_[id] = true;
      ++num_taken_;
      return id;
    }

    int TakeBranch(int parent, int depth) {
      RequireValid(depth < kMaxDepth, "tree");
      const int entry = in_.Take<uint16_t>();
      const int id = Claim(entry & ~kLeafBit);
      b2TreeNode& node = nodes_[id];
      node.parent = parent;
      if (entry & kLeafBit) {
        const b2Fixture* fixture = TakeFixture(scene_, in_);
        RequireValid(!is_placed_[Scene::IndexOf(fixture)], "tree");
        is_placed_[Scene::IndexOf(fixture)] = true;
        node.userData = fixture->m_proxies;
        node.child1 = node.child2 = b2_nullNode;
        node.aabb = Moves(fixture)
                        ? b2AABB{TakeVector(in_), TakeVector(in_)}
                        : broad_phase_.GetFatAABB(fixture->m_proxies->proxyId);
      } else {
        node.child1 = TakeBranch(id, depth + 1);
        node.child2 = TakeBranch(id, depth + 1);
        const b2TreeNode &left = nodes_[node.child1],
                         &right = nodes_[node.child2];
        node.aabb.Combine(left.aabb, right.aabb);
        node.height = 1 + std::max(left.height, right.height);
      }
      return id;
    }

    Scene& scene_;
    ByteReader& in_;
    b2BroadPhase& broad_phase_;
    std::vector<b2TreeNode> nodes_;
    std::vector<bool> is_taken_, is_placed_;
    int num_taken_ = 0;
  };

  static b2FixtureProxy& ProxyOf(const b2TreeNode& leaf) {
    return *static_cast<b2FixtureProxy*>(leaf.userData);
  }

  static bool IsSensor(const b2Contact& contact) {
    return contact.m_fixtureA->IsSensor() || contact.m_fixtureB->IsSensor();
  }

  static b2Fixture* TakeFixture(const Scene& scene, ByteReader& in) {
    const auto& fixtures = scene.fixtures_;
    return fixtures[in.TakeBelow<uint16_t>(fixtures.size(), "fixture")];
  }
};

namespace ep2::box2d {

namespace {

// The most that SaveTree and SaveContacts write.
size_t RoomForTreeAndContacts(const SceneLimits& limits) {
  int nodes = 16;
  while (nodes < 2 * limits.fixtures) nodes *= 2;
  return (2 + 2 * nodes + 2 * limits.fixtures + 16 * limits.moving_fixtures) +
         (2 + 5 * limits.contacts + 12 * limits.contact_points);
}

}  // namespace

void BodyState::Snapshot(Archive& archive) {
  SnapshotVector(archive, "centre", centre);
  SnapshotNumber(archive, "angle", angle);
  SnapshotVector(archive, "velocity", velocity);
  SnapshotNumber(archive, "spin", spin);
  SnapshotNumber(archive, "sleep_time", sleep_time);
  archive.Field("is_awake", is_awake);
}

// The layout is taken from an empty scene, so the counts are the limits'.
__attribute__((flatten)) void Scene::Snapshot(Archive& archive) {
  const int count = limits_.moving_bodies;
  std::array<BodyState, SceneLimits::kMostMovingBodies> bodies;
  archive.Each("bodies", count, [&](int i) {
    if (archive.saving()) b2StateAccess::GetState(*moving_.at(i), bodies.at(i));
    bodies.at(i).Snapshot(archive);
  });
  archive.Each(nullptr, count - 1, [&](int i) {
    b2StateAccess::SnapshotHinge(archive,
                                 hinges_.empty() ? nullptr : hinges_[i]);
  });
  archive.Variable(
      RoomForTreeAndContacts(limits_),
      [&](ByteWriter& out) {
        b2StateAccess::SaveTree(*world_, out);
        b2StateAccess::SaveContacts(*world_, out);
      },
      [&](ByteReader& in) {
        b2StateAccess::TreeLoader(*this, in).Load();
        Allocating([&] { b2StateAccess::LoadContacts(*this, in); });
      });
  if (!archive.loading()) return;
  // Last, since making a contact wakes its bodies.
  for (int i = 0; i < count; ++i)
    b2StateAccess::SetState(*moving_[i], bodies[i]);
}

}  // namespace ep2::box2d
