#pragma once
#include "schema/ddl_syntax.h"

namespace databuild::schema {

/// Takes @former, @owner and @description, and refuses the rest.
Status Annotate(const std::vector<AnnotationSyntax>& annotations, Declaration& declaration);

/// Takes all annotations that suit the field's type, which must be filled in.
Status AnnotateField(const std::vector<AnnotationSyntax>& annotations, Field& field);

}  // namespace databuild::schema
