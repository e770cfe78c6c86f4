#include "builders/assimp/scene_takes.h"

#include <algorithm>
#include <cmath>

#include "builders/model/json_tree.h"

namespace databuild::model {
namespace {

// A turn about a pivot moves the node along an arc, which is followed in this many steps a second.
constexpr double kArcRate = 30;
constexpr double kMostArcSteps = 256;

constexpr Loss kNoTarget = {"the animation of something that is not in the file is left out",
                            "export it with its animation"};
constexpr Loss kMovingGeometry = {"the animation of a geometric transform is left out",
                                  "animate the node instead"};

struct WeightKey {
  double mTime = 0;
  double mValue = 0;
};

template <typename Value>
Value Mix(const Value& from, const Value& to, double share) {
  return from + (to - from) * share;
}

Rotation Mix(const Rotation& from, const Rotation& to, double share) {
  Rotation mixed;
  Rotation::Interpolate(mixed, from, to, share);
  return mixed.Normalize();
}

Vector ValueOf(const aiVectorKey& key) { return key.mValue; }
double ValueOf(const WeightKey& key) { return key.mValue; }
Rotation ValueOf(const aiQuatKey& key) {
  return Rotation(key.mValue.w, key.mValue.x, key.mValue.y, key.mValue.z).Normalize();
}

template <typename Key, typename Value>
Value Sample(const Key* keys, size_t count, double tick, const Value& otherwise) {
  if (count == 0) return otherwise;
  const Key* next = std::ranges::upper_bound(keys, keys + count, tick, {}, &Key::mTime);
  if (next == keys || next == keys + count) return ValueOf(next == keys ? *next : next[-1]);
  const Key& last = next[-1];
  return Mix(ValueOf(last), ValueOf(*next), (tick - last.mTime) / (next->mTime - last.mTime));
}

Matrix SampleChannel(const aiNodeAnim& channel, double tick) {
  const Vector scale = Sample(channel.mScalingKeys, channel.mNumScalingKeys, tick, Vector(1, 1, 1));
  const Rotation turn = Sample(channel.mRotationKeys, channel.mNumRotationKeys, tick, Rotation());
  Matrix moved;
  Matrix scaled;
  // Not Assimp's constructor from all three, which scales after it turns.
  return Matrix::Translation(
             Sample(channel.mPositionKeys, channel.mNumPositionKeys, tick, Vector()), moved) *
         Matrix(turn.GetMatrix()) * Matrix::Scaling(scale, scaled);
}

// The channels that move one node: one for the whole transform, or one for each factor.
struct NodeChannels {
  const aiNodeAnim* whole = nullptr;
  std::array<const aiNodeAnim*, kFactors.size()> factors{};
  std::set<double> ticks;
};

class TakeConverter {
 public:
  TakeConverter(Conversion& conversion, const NodeTree& tree, const aiAnimation& take)
      : conversion_(conversion),
        tree_(tree),
        take_(take),
        rate_(take.mTicksPerSecond > 0 ? take.mTicksPerSecond : 1),
        json_(Json::Object().Add("name", TextOf(take.mName))) {}

  void Run(const MorphedNodes& morphed) {
    FindSpan();
    for (const aiNodeAnim* channel : std::span(take_.mChannels, take_.mNumChannels)) Note(*channel);
    for (size_t node = 1; node < tree_.nodes().size(); ++node) AddNode(node);
    for (const aiMeshMorphAnim* channel :
         std::span(take_.mMorphMeshChannels, take_.mNumMorphMeshChannels)) {
      // An FBX's is named NODE*GEOMETRY.
      std::string name = TextOf(channel->mName);
      if (conversion_.is_fbx) name.resize(std::min(name.size(), name.rfind('*')));
      const std::vector<size_t> nodes = tree_.Named(name);
      if (nodes.empty() || !morphed.contains(nodes.front())) {
        conversion_.Drop(kNoTarget, name);
      } else {
        AddWeights(*channel, morphed.at(nodes.front()));
      }
    }
    if (!json_["channels"].is_null()) Append(conversion_.model.root, "animations", json_);
  }

 private:
  // Where an FBX states no span, Assimp takes it from the keys of nodes, and there may be none.
  void FindSpan() {
    if (take_.mDuration >= 0) {
      length_ = take_.mDuration;
      return;
    }
    std::set<double> ticks;
    for (const aiMeshMorphAnim* channel :
         std::span(take_.mMorphMeshChannels, take_.mNumMorphMeshChannels)) {
      for (const auto& key : std::span(channel->mKeys, channel->mNumKeys)) ticks.insert(key.mTime);
    }
    if (ticks.empty()) return;
    start_ = *ticks.begin();
    length_ = *ticks.rbegin() - start_;
  }

  void Note(const aiNodeAnim& channel) {
    const NodeName name(channel.mNodeName);
    if (!name.helper.empty() && !name.factor) return conversion_.Drop(kMovingGeometry, name.node);
    const std::vector<size_t> nodes = tree_.Named(name.node);
    if (nodes.empty()) conversion_.Drop(kNoTarget, name.node);
    for (const size_t node : nodes) {
      NodeChannels& own = channels_[node];
      (name.factor ? own.factors[*name.factor] : own.whole) = &channel;
      for (const auto& key : std::span(channel.mPositionKeys, channel.mNumPositionKeys))
        own.ticks.insert(key.mTime);
      for (const auto& key : std::span(channel.mRotationKeys, channel.mNumRotationKeys))
        own.ticks.insert(key.mTime);
      for (const auto& key : std::span(channel.mScalingKeys, channel.mNumScalingKeys))
        own.ticks.insert(key.mTime);
    }
  }

  Matrix LocalAt(size_t node, double tick) const {
    const SceneNode& own = tree_.nodes()[node];
    const auto found = channels_.find(node);
    if (found == channels_.end()) return own.Rest();
    if (const aiNodeAnim* whole = found->second.whole) {
      // In such a channel Assimp applies the post-rotation, where FBX means its inverse.
      const Matrix& post = own.factors[kPostRotation];
      if (post == Matrix()) return SampleChannel(*whole, tick);
      Matrix scaled;
      const Pose pose = Pose::Of(SampleChannel(*whole, tick));
      Matrix moved;
      return Matrix::Translation(pose.translation, moved) * Matrix(pose.rotation.GetMatrix()) *
             post * post * Matrix::Scaling(pose.scale, scaled);
    }
    Matrix product;
    for (size_t i = 0; i < kFactors.size(); ++i) {
      const aiNodeAnim* channel = found->second.factors[i];
      product *= channel != nullptr ? SampleChannel(*channel, tick) : own.factors[i];
    }
    return product;
  }

  // In seconds and within the take, with both of its ends.
  std::vector<float> Times(const std::set<double>& ticks, bool follows_arcs) const {
    std::set<float> times = {0, static_cast<float>(length_ / rate_)};
    double last = 0;
    for (const double tick : ticks) {
      const double time = (tick > start_ ? std::min(tick - start_, length_) : 0) / rate_;
      const double steps = follows_arcs ? std::min((time - last) * kArcRate, kMostArcSteps) : 0;
      for (int step = 1, count = static_cast<int>(steps); step < count; ++step)
        times.insert(static_cast<float>(last + (time - last) * step / count));
      times.insert(static_cast<float>(last = time));
    }
    return {times.begin(), times.end()};
  }

  void AddNode(size_t node) {
    const auto own = channels_.find(node);
    const bool moves = own != channels_.end();
    std::set<double> ticks = moves ? own->second.ticks : std::set<double>();
    if (tree_.CompensatesScale(node)) {
      const auto parent = channels_.find(*tree_.nodes()[node].parent);
      if (parent != channels_.end())
        ticks.insert(parent->second.ticks.begin(), parent->second.ticks.end());
    }
    if (ticks.empty()) return;
    const std::vector<float> times = Times(ticks, moves && own->second.whole == nullptr);
    std::map<size_t, std::vector<Pose>> tracks;
    for (const float time : times) {
      const auto local = [&](size_t of) { return LocalAt(of, start_ + time * rate_); };
      for (const auto& [index, pose] : tree_.PosesOf(node, local)) tracks[index].push_back(pose);
    }
    for (const auto& [index, poses] : tracks) AddPoses(index, times, poses);
  }

  void AddPoses(size_t node, const std::vector<float>& times, const std::vector<Pose>& poses) {
    std::vector<float> translations;
    std::vector<float> rotations;
    std::vector<float> scales;
    Rotation last;
    for (const Pose& pose : poses) {
      AppendFloats(translations, pose.translation);
      AppendFloats(scales, pose.scale);
      // Of a rotation's two signs, the one that is nearer the key before.
      const Rotation& q = pose.rotation;
      const double sign = q.x * last.x + q.y * last.y + q.z * last.z + q.w * last.w < 0 ? -1 : 1;
      last = Rotation(q.w * sign, q.x * sign, q.y * sign, q.z * sign);
      AppendFloats(rotations, {last.x, last.y, last.z});
      rotations.push_back(static_cast<float>(last.w));
    }
    AddChannel(node, "translation", times, std::move(translations), 3);
    AddChannel(node, "rotation", times, std::move(rotations), 4);
    AddChannel(node, "scale", times, std::move(scales), 3);
  }

  // A key holds only the shapes that have one at its time.
  void AddWeights(const aiMeshMorphAnim& channel, const MorphedNode& morphed) {
    if (!weighted_.insert(morphed.node).second) return;
    std::vector<std::vector<WeightKey>> curves(morphed.targets);
    std::set<double> ticks;
    for (const aiMeshMorphKey& key : std::span(channel.mKeys, channel.mNumKeys)) {
      ticks.insert(key.mTime);
      for (unsigned i = 0; i < key.mNumValuesAndWeights; ++i) {
        if (key.mValues[i] < curves.size())
          curves[key.mValues[i]].push_back({key.mTime, key.mWeights[i]});
      }
    }
    const std::vector<float> times = Times(ticks, false);
    std::vector<float> weights;
    for (const float time : times) {
      for (const std::vector<WeightKey>& curve : curves)
        weights.push_back(
            static_cast<float>(Sample(curve.data(), curve.size(), start_ + time * rate_, 0.0)));
    }
    AddChannel(morphed.node, "weights", times, std::move(weights), 1);
  }

  void AddChannel(size_t node, const char* path, std::vector<float> times,
                  std::vector<float> values, size_t width) {
    const size_t per_key = values.size() / times.size();
    bool is_constant = times.size() > 2;
    for (size_t i = per_key; i < values.size() && is_constant; ++i) {
      const float first = values[i % per_key];
      is_constant = std::abs(values[i] - first) <= 1e-6F * std::max(1.0F, std::abs(first));
    }
    if (is_constant) {
      times = {times.front(), times.back()};
      values.resize(2 * per_key);
    }
    Model& model = conversion_.model;
    if (!inputs_.contains(times)) inputs_[times] = model.Add(Accessor::OfFloats(times, 1));
    const size_t sampler = Append(json_, "samplers",
                                  Json::Object()
                                      .Add("input", inputs_[times])
                                      .Add("output", model.Add(Accessor::OfFloats(values, width))));
    Append(json_, "channels",
           Json::Object()
               .Add("sampler", sampler)
               .Add("target", Json::Object().Add("node", node).Add("path", path)));
  }

  Conversion& conversion_;
  const NodeTree& tree_;
  const aiAnimation& take_;
  /// Ticks in a second.
  const double rate_;
  /// In ticks.
  double start_ = 0;
  double length_ = 0;
  Json json_;
  std::map<size_t, NodeChannels> channels_;
  std::set<size_t> weighted_;
  std::map<std::vector<float>, size_t> inputs_;
};

}  // namespace

void ConvertTakes(Conversion& conversion, const NodeTree& tree, const MorphedNodes& morphed) {
  const aiScene& scene = conversion.scene;
  for (const aiAnimation* take : std::span(scene.mAnimations, scene.mNumAnimations))
    TakeConverter(conversion, tree, *take).Run(morphed);
}

}  // namespace databuild::model
