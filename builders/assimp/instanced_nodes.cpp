#include "builders/assimp/instanced_nodes.h"

#include <map>
#include <vector>

#include "builders/model/errors.h"

namespace databuild::model {
namespace {

constexpr uint64_t kMaxInstancedNodes = 1'000'000;
constexpr int kMaxInstanceDepth = 1024;

bool IsXmlSpace(char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; }

bool IsTag(ByteView tag, ByteView name) {
  return tag.starts_with(name) &&
         (tag.size() == name.size() || tag[name.size()] == '/' || IsXmlSpace(tag[name.size()]));
}

ByteView XmlAttribute(ByteView tag, ByteView name) {
  for (size_t at = 1; (at = tag.find(name, at)) != ByteView::npos; ++at) {
    const size_t quote = tag.find_first_not_of("= \t\r\n", at + name.size());
    if (!IsXmlSpace(tag[at - 1]) || quote == ByteView::npos) continue;
    if (tag[quote] == '"' || tag[quote] == '\'')
      return tag.substr(quote + 1, tag.find(tag[quote], quote + 1) - quote - 1);
  }
  return {};
}

class InstanceCounter {
 public:
  explicit InstanceCounter(ByteView text) {
    std::vector<size_t> open = {0};
    for (size_t at = 0; (at = text.find('<', at)) != ByteView::npos;) {
      const size_t end = text.find(text.substr(at).starts_with("<!--") ? "-->" : ">", at);
      const ByteView tag = text.substr(at + 1, end - at - 1);
      at = end;
      if ((IsTag(tag, "/node") || IsTag(tag, "/visual_scene")) && open.size() > 1) open.pop_back();
      if (IsTag(tag, "instance_node"))
        nodes_[open.back()].instances.push_back(XmlAttribute(tag, "url"));
      if (!IsTag(tag, "node") && !IsTag(tag, "visual_scene")) continue;
      by_id_.emplace(XmlAttribute(tag, "id"), nodes_.size());
      by_name_.emplace(XmlAttribute(tag, "name"), nodes_.size());
      nodes_[open.back()].children.push_back(nodes_.size());
      if (!tag.ends_with('/')) open.push_back(nodes_.size());
      nodes_.emplace_back();
    }
  }

  bool Fits() { return Count(0, 0) <= Most(); }

 private:
  struct Node {
    std::vector<size_t> children;
    std::vector<ByteView> instances;
    /// With all below it, or 0 until that is known.
    uint64_t count = 0;
  };

  uint64_t Most() const { return nodes_.size() + kMaxInstancedNodes; }

  // Stops once it is past Most().
  uint64_t Count(size_t index, int depth) {
    Node& node = nodes_[index];
    if (node.count != 0) return node.count;
    if (depth > kMaxInstanceDepth) return Most() + 1;
    std::vector<size_t> below = node.children;
    for (ByteView url : node.instances) {
      if (!url.starts_with('#')) continue;
      url.remove_prefix(1);
      const auto& known = by_id_.contains(url) ? by_id_ : by_name_;
      if (const auto found = known.find(url); found != known.end()) below.push_back(found->second);
    }
    uint64_t count = 1;
    for (size_t i = 0; i < below.size() && count <= Most(); ++i)
      count += Count(below[i], depth + 1);
    return node.count = count;
  }

  /// The first is the document.
  std::vector<Node> nodes_ = std::vector<Node>(1);
  std::map<ByteView, size_t> by_id_;
  std::map<ByteView, size_t> by_name_;
};

}  // namespace

Status CheckInstancedNodes(ByteView collada) {
  if (collada.find("<instance_node") == ByteView::npos || InstanceCounter(collada).Fits())
    return {};
  return TooLarge("instances may add 1,000,000 nodes at most, and none may hold itself");
}

}  // namespace databuild::model
