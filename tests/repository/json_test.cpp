// Properties of SetJsonField and MergeJson, over seeded random files in every style people write.
#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "core/json.h"
#include "core/text.h"
#include "core/text_file.h"
#include "formats/json_edit.h"
#include "repository/merge.h"
#include "tests/repository/fixture.h"

namespace databuild::testing {
namespace {

using repository::MergeJson;
using Field = std::vector<std::string>;

constexpr uint32_t kCases = 2000;

struct Edit {
  Field field;
  std::optional<Json> value;
};

// The model: the same edit, made to a tree.
Json Apply(Json root, const Edit& edit) {
  Json* parent = &root;
  for (size_t i = 0; i + 1 < edit.field.size(); ++i) {
    parent = &parent->At(edit.field[i]);
    if (parent->is_null()) *parent = Json::Object();
  }
  if (edit.value) {
    parent->Set(edit.field.back(), *edit.value);
  } else {
    std::erase_if(parent->members,
                  [&](const auto& member) { return member.key == edit.field.back(); });
  }
  return root;
}

Json Sorted(Json value) {
  std::ranges::sort(value.members, {}, &JsonMember::key);
  for (JsonMember& member : value.members) member.value = Sorted(std::move(member.value));
  for (Json& item : value.items) item = Sorted(std::move(item));
  return value;
}

std::string Meaning(ByteView file) { return WriteJson(Sorted(Must(ParseJson(file)))); }

class Author {
 public:
  explicit Author(uint32_t seed) : random_(seed) {}

  Json Object(int depth = 3) {
    Json object = Json::Object();
    for (size_t count = Below(5); count > 0; --count) object.Set(Key(), Value(depth - 1));
    return object;
  }

  // Sets or removes a member, which need not exist, of some object in `root`.
  Edit AnEdit(const Json& root) {
    Edit edit;
    for (const Json* at = &root; at != nullptr && at->is_object();) {
      const bool is_new = at->members.empty() || Below(4) == 0;
      edit.field.push_back(is_new ? Key() : at->members[Below(at->members.size())].key);
      at = Below(4) == 0 ? nullptr : at->Find(edit.field.back());
    }
    if (Below(3) != 0) edit.value = Value(2);
    return edit;
  }

  Bytes File(const Json& root) {
    comments_ = Below(2) == 0;
    const std::string text = Gap() + Text(root) + Gap();
    const bool crlf = Below(3) == 0;
    const size_t encoding = Below(5);
    Bytes file = encoding == 0 ? "\xFF\xFE" : encoding == 1 ? "\xEF\xBB\xBF" : "";
    for (const char c : text) {
      for (const char unit : c == '\n' && crlf ? "\r\n" : std::string(1, c)) {
        file += unit;
        if (encoding == 0) file += '\0';
      }
    }
    return file;
  }

  size_t Below(size_t count) { return random_() % count; }

 private:
  std::string Key() { return OneOf({"a", "b", "c", "0", "", "x.y", "q\"", "//", "$base"}); }
  std::string OneOf(const std::vector<const char*>& texts) { return texts[Below(texts.size())]; }

  Json Value(int depth) {
    switch (Below(depth > 0 ? 7 : 4)) {
      case 0:
        return Below(2) == 0;
      case 1:
        return OneOf({"", "/* no */", "// no", "},\n", "\\"});
      case 2:
      case 3:
        return Below(1000);
      case 4:
        return Json::Array().Push(Value(depth - 1)).Push(Json());
      default:
        return Object(depth);
    }
  }

  std::string Gap() {
    if (!comments_ || Below(4) != 0) return OneOf({"", "", " ", "\n", "\n  ", "\n\t", " \n"});
    return OneOf({" // # , }\n", "\n  // # /*\n  ", "/* # \" */", " /* #\n // */ "});
  }

  std::string Text(const Json& value) {
    if (!value.is_object()) return WriteJson(value);
    std::string text = "{" + Gap();
    for (const JsonMember& member : value.members) {
      text += WriteJson(member.key);
      text += Gap() + ":";
      text += Gap();
      text += Text(member.value);
      text += Gap();
      if (&member != &value.members.back() || Below(3) == 0) text += "," + Gap();
    }
    return text + "}";
  }

  std::mt19937 random_;
  bool comments_ = false;
};

// Only comments hold a #.
size_t Comments(ByteView file) { return std::ranges::count(file, '#'); }

bool HasBareLineFeed(ByteView file) {
  return std::ranges::count(file, '\n') != std::ranges::count(file, '\r');
}

TEST(SetJsonField, ChangesOnlyTheField) {
  for (uint32_t seed = 0; seed < kCases; ++seed) {
    Author author(seed);
    const Json root = author.Object();
    const Bytes file = author.File(root);
    Edit edit = author.AnEdit(root);
    const Json* old = &root;
    for (const std::string& key : edit.field) old = old->Find(key);
    if (old == nullptr && edit.value && author.Below(2) == 0) edit.field.emplace_back("deeper");
    SCOPED_TRACE(fmt::format("seed {}, field {}\n{}", seed, Join(edit.field, "."), file));

    const Bytes edited = Must(SetJsonField(
        file, edit.field, edit.value ? std::optional(WriteJson(*edit.value, 2)) : std::nullopt));
    // Unsorted, as the order is kept too.
    ASSERT_EQ(WriteJson(Must(ParseJson(edited))), WriteJson(Apply(root, edit)));
    if (old == nullptr || (edit.value && !old->is_object())) {
      ASSERT_EQ(Comments(edited), Comments(file));
    }
    ASSERT_EQ(edited.substr(0, 1), file.substr(0, 1));
    if (file.find('\r') != Bytes::npos) {
      ASSERT_FALSE(HasBareLineFeed(edited));
    }
  }
}

TEST(SetJsonField, FollowsTheFilesLayout) {
  const Bytes file = "{\n  \"a\": [1, 2],\n  \"b\": 2  // Why.\n}\n";
  EXPECT_EQ(Must(SetJsonField(file, {"c"}, "3")),
            "{\n  \"a\": [1, 2],\n  \"b\": 2,  // Why.\n  \"c\": 3\n}\n");
  EXPECT_EQ(Must(SetJsonField(file, {"a"}, std::nullopt)), "{\n  \"b\": 2  // Why.\n}\n");
  EXPECT_EQ(Must(SetJsonField(file, {"a", "1"}, "5")),
            "{\n  \"a\": [1, 5],\n  \"b\": 2  // Why.\n}\n");
  EXPECT_THAT(SetJsonField(file, {"a", "2"}, "5"), IsRefused("no-such-field", "'a.2'"));
  EXPECT_THAT(SetJsonField(file, {"b", "c"}, "5"), IsRefused("no-such-field", "'b.c'"));
}

TEST(JsonItems, AreAddedRemovedAndSwappedInTheFilesLayout) {
  const Bytes lines = "{\"a\": [\r\n  // One.\r\n  1,\r\n  2  // Two.\r\n]}";
  EXPECT_EQ(Must(AppendJsonItem(lines, {"a"}, "3")),
            "{\"a\": [\r\n  // One.\r\n  1,\r\n  2,  // Two.\r\n  3\r\n]}");
  EXPECT_EQ(Must(SwapJsonItems(lines, {"a"}, 1, 0)),
            "{\"a\": [\r\n  2,  // Two.\r\n  // One.\r\n  1\r\n]}");
  const Bytes row = R"({"a": [1, /* Two. */ 22, 3]})";
  EXPECT_EQ(Must(SwapJsonItems(row, {"a"}, 0, 1)), R"({"a": [22, /* Two. */ 1, 3]})");
  EXPECT_EQ(Must(SetJsonField(row, {"a", "2"}, std::nullopt)), R"({"a": [1, /* Two. */ 22]})");
  EXPECT_THAT(SwapJsonItems(row, {"a"}, 0, 3), IsRefused("no-such-field", "'a'"));
  EXPECT_THAT(AppendJsonItem(row, {"a", "0"}, "1"), IsRefused("no-such-field", "'a.0'"));
}

TEST(SetJsonField, TakesOneValueAndNoMore) {
  for (const char* value : {"", "{", "1, \"c\": 2", "1,"})
    EXPECT_FALSE(SetJsonField(R"({"a": 0})", {"a"}, value).ok()) << value;
  EXPECT_EQ(Meaning(Must(SetJsonField("{\"a\": 0, \"b\": 2\n}", {"a"}, "1 // One."))),
            Meaning(R"({"a": 1, "b": 2})"));
}

TEST(MergeJson, KeepsBothSidesEditsOfDifferentFields) {
  for (uint32_t seed = 0; seed < kCases; ++seed) {
    Author author(seed);
    const Json base = author.Object();
    Json sides[] = {base, base};
    Json both = base;
    std::vector<Field> touched;
    for (int i = 0; i < 6; ++i) {
      const Edit edit = author.AnEdit(base);
      const auto overlaps = [&](const Field& other) {
        const auto [mine, theirs] = std::ranges::mismatch(edit.field, other);
        return mine == edit.field.end() || theirs == other.end();
      };
      if (std::ranges::any_of(touched, overlaps)) continue;
      touched.push_back(edit.field);
      sides[i % 2] = Apply(sides[i % 2], edit);
      both = Apply(both, edit);
    }
    const Bytes start = author.File(base);
    const Bytes ours = author.File(sides[0]);
    const Bytes theirs = author.File(sides[1]);
    SCOPED_TRACE(fmt::format("seed {}\n{}\n{}\n{}", seed, start, ours, theirs));
    const Bytes merged = Must(MergeJson(start, ours, theirs));
    ASSERT_EQ(Meaning(merged), WriteJson(Sorted(both)));
    ASSERT_EQ(Must(MergeJson(start, merged, theirs)), merged);
    ASSERT_EQ(Must(MergeJson(start, ours, author.File(base))), ours);
    ASSERT_EQ(Meaning(Must(MergeJson(start, start, theirs))), Meaning(theirs));
  }
}

TEST(MergeJson, GivesOneVerdictFromEitherSide) {
  uint32_t conflicts = 0;
  for (uint32_t seed = 0; seed < kCases; ++seed) {
    Author author(seed);
    const Json base = author.Object();
    const Bytes start = author.File(base);
    const Bytes ours = author.File(Apply(base, author.AnEdit(base)));
    const Bytes theirs = author.File(Apply(base, author.AnEdit(base)));
    SCOPED_TRACE(fmt::format("seed {}\n{}\n{}\n{}", seed, start, ours, theirs));
    const Result<Bytes> one = MergeJson(start, ours, theirs);
    const Result<Bytes> other = MergeJson(start, theirs, ours);
    ASSERT_EQ(one.ok(), other.ok());
    ASSERT_EQ(one.ok() ? Meaning(*one) : one.error().code, one.ok() ? Meaning(*other) : "conflict");
    conflicts += one.ok() ? 0 : 1;

    Edit edit = author.AnEdit(base);
    edit.value = "ours";
    const Bytes left = author.File(Apply(base, edit));
    edit.value = "theirs";
    ASSERT_THAT(MergeJson(start, left, author.File(Apply(base, edit))),
                IsRefused("conflict", "both changed '" + Join(edit.field, ".") + "'"));
  }
  EXPECT_GT(conflicts, kCases / 20);
}

TEST(MergeJson, ComparesByMeaningAndTakesAnArrayWhole) {
  EXPECT_EQ(Must(MergeJson(R"({"a": 5})", R"({"a": 6})", R"({"a": 5.0})")), R"({"a": 6})");
  EXPECT_EQ(Must(MergeJson("[9007199254740992]", "[9007199254740992]", "[9007199254740993]")),
            "[9007199254740993]");
  EXPECT_THAT(MergeJson(R"({"a": [1, 2]})", R"({"a": [0, 2]})", R"({"a": [1, 3]})"),
              IsRefused("conflict", "'a'"));
  EXPECT_THAT(MergeJson("{}", "{", "{}"), IsRefused("conflict", "not JSON"));
}

}  // namespace
}  // namespace databuild::testing
