// What the builder hands to the engine, and what a derived builder may do.
#include <gmock/gmock.h>

#include <functional>

#include "builders/data/data_builder.h"
#include "schema/binary_codec.h"
#include "schema/load_schema.h"

namespace databuild {
namespace {

using ::testing::ElementsAre;

using Edit = std::function<Status(Json&, DerivedContext&)>;

class Editor : public DerivedBuilder {
 public:
  explicit Editor(Edit edit) : edit_(std::move(edit)) {}
  Settings Options(const Target&, Environment) const override { return {{{"bonus", int64_t{2}}}}; }
  Status Transform(Json& data, DerivedContext& context) const override {
    return edit_(data, context);
  }

 private:
  Edit edit_;
};

class DataBuilder : public ::testing::Test {
 protected:
  std::unique_ptr<Builder> Make(const Edit& edit = {}) const {
    return MakeDataBuilder(schema_, schema_->assets[0],
                           {edit ? std::make_unique<Editor>(edit) : nullptr, "digest"});
  }

  CompileOutput Compile(const Edit& edit = {}) const {
    const std::unique_ptr<Builder> builder = Make(edit);
    const Job job{.files = {{"{\"$base\": \"base\",\n\"part\": \"p\", \"plot\": [\"twist\"]}",
                             "box.json",
                             "Box",
                             {{LinkKind::kDependency, "base", Guid::Make(16, 2), 1},
                              {LinkKind::kReference, "p", part_},
                              {LinkKind::kDependency, "p", part_, 2}}},
                            {R"({"date": "2087-03-01", "spare": "q"})",
                             "box.json",
                             "Box",
                             {{LinkKind::kWeakReference, "q", Guid::Make(17, 4)}}},
                            {R"({"weight": 5})", "part.json", "Part"}},
                  .options = builder->Options({}, Environment::kShipping)};
    Result<CompileOutput> output = builder->Compile(job);
    if (!output.ok()) throw std::runtime_error(Format(output.error()));
    return *std::move(output);
  }

  std::string Refusal(const Edit& edit) const {
    const CompileOutput output = Compile(edit);
    return output.diagnostics.size() == 1 ? output.diagnostics[0].diagnostic.cause
                                          : "not one error";
  }

  const Guid part_ = Guid::Make(17, 3);
  const std::shared_ptr<const schema::Schema> schema_ = std::make_shared<schema::Schema>(
      *schema::CompileSchema({{"a.ddl", R"(class Part { int weight; }
         class Box {
           @owner("art") @require("size < 9") ref<Part> part; weakref<Part> spare;
           string date; int total @range(0, 10);
           scope editor: @secret array<string> plot;
         }
         asset Box = 16 { Box; dependson Part; package ships date; } asset Part = 17 { Part; })"}},
                             {}));
};

TEST_F(DataBuilder, DescribesReferencesSecretsAndPackages) {
  EXPECT_TRUE(Make()->info().makes_packages);
  EXPECT_FALSE(Make()->info().isolated);
  const CompileOutput output = Compile();
  EXPECT_EQ(output.facts.String("ships"), "2087-03-01");
  EXPECT_THAT(output.secrets, ElementsAre("twist"));
  ASSERT_EQ(output.references.size(), 2);
  const bool weak_first = output.references[0].weak;
  const Reference& strong = output.references[weak_first ? 1 : 0];
  const Reference& weak = output.references[weak_first ? 0 : 1];
  EXPECT_EQ(strong.slot, "part");
  EXPECT_EQ(strong.at, (Position{2, 9}));
  EXPECT_EQ(strong.requirements.at(0).owner, "art");
  EXPECT_EQ(weak.at, Position{});
  EXPECT_EQ(LoadRaw<uint64_t>(output.bytes, weak.offset), Guid::Make(17, 4).value);
}

TEST_F(DataBuilder, StageBelongsToTheFileThatSaysIt) {
  EXPECT_EQ(Make()->Scan({R"({"$stage": "future"})", "box.json"})->stage, Environment::kFuture);
  EXPECT_EQ(Make()->Scan({R"({"$base": "b", "total": "wrong"})", "box.json"})->stage, std::nullopt);
}

TEST_F(DataBuilder, ADerivationReadsDependenciesAndOptions) {
  const Edit sum = [](Json& data, DerivedContext& context) -> Status {
    DB_ASSIGN(const Json part, context.Dependency(data["part"]));
    data.Set("total", part["weight"].AsInt().value_or(0) + context.options().Int("bonus"));
    context.SetFact("summed", true);
    return {};
  };
  const CompileOutput output = Compile(sum);
  const Result<Json> decoded =
      schema::BinaryCodec(*schema_, schema_->assets[0]).Decode(output.bytes);
  ASSERT_TRUE(decoded.ok());
  EXPECT_EQ((*decoded)["total"].text, "7");
  EXPECT_TRUE(output.facts.Bool("summed"));
  EXPECT_EQ(output.references, Compile().references);
  EXPECT_EQ(Make(sum)->info().versions.at("plugin"), "digest");
  EXPECT_TRUE(Make(sum)->info().isolated);
}

TEST_F(DataBuilder, ADerivationIsCheckedAgain) {
  const auto setting = [](const char* field, const Json& value) {
    return [=](Json& data, DerivedContext&) {
      data.Set(field, value);
      return Status();
    };
  };
  EXPECT_EQ(Refusal(setting("total", 11)),
            "after the derived builder ran, 'total' is 11, which is out of its range");
  EXPECT_EQ(Refusal(setting("part", "0x0011000000000009")),
            "after the derived builder ran, 'part' is '0x0011000000000009', which is not a GUID "
            "that this asset knows");
  EXPECT_EQ(Refusal([](Json&, DerivedContext&) -> Status { throw std::runtime_error("oops"); }),
            "the derived builder threw: oops");
}

}  // namespace
}  // namespace databuild
