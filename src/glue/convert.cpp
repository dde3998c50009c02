#include "glue/convert.h"

#include <string>

namespace rbmnet::glue {

void require(bool holds, const std::string& rule) {
  if (!holds)
    throw std::runtime_error("This object was altered or damaged: " + rule + ". Make it again.");
}

Vector as_vector(SEXP numbers, Index size, const std::string& name) {
  require((Rf_isNumeric(numbers) || Rf_isNull(numbers)) && Rf_xlength(numbers) == size,
          "`" + name + "` must hold " + std::to_string(size) + " numbers");
  return size == 0 ? Vector() : as_vector(numbers);
}

Vector as_finite(SEXP numbers, Index size, const std::string& name) {
  Vector values = as_vector(numbers, size, name);
  require(values.allFinite(), "`" + name + "` must be finite");
  return values;
}

Vector as_vector(SEXP numbers) {
  const Rcpp::NumericVector values(numbers);
  Vector copy(values.size());
  std::copy(values.begin(), values.end(), copy.data());
  return copy;
}

Rcpp::NumericVector wrap_vector(const Vector& values) {
  return {values.data(), values.data() + values.size()};
}

Matrix as_transposed(const Rcpp::NumericMatrix& matrix) {
  return Eigen::Map<const Matrix>(matrix.begin(), matrix.nrow(), matrix.ncol()).transpose();
}

Rcpp::NumericMatrix wrap_transposed(const Matrix& matrix) {
  Rcpp::NumericMatrix result(static_cast<int>(matrix.cols()), static_cast<int>(matrix.rows()));
  Eigen::Map<Matrix>(result.begin(), matrix.cols(), matrix.rows()) = matrix.transpose();
  return result;
}

SparseMatrix as_sparse(SEXP matrix, const std::string& name) {
  const std::string rule = "`" + name + "` must be a valid dgCMatrix";
  const auto slot = [&](const char* part, int type) {
    SEXP value = Rf_getAttrib(matrix, Rf_install(part));
    require(TYPEOF(value) == type, rule);
    return value;
  };
  const Rcpp::IntegerVector shape = slot("Dim", INTSXP);
  const Rcpp::IntegerVector starts = slot("p", INTSXP);
  const Rcpp::IntegerVector rows = slot("i", INTSXP);
  SEXP values = slot("x", REALSXP);
  require(shape.size() == 2 && shape[0] >= 0 && shape[1] >= 0 &&
              starts.size() == Index{shape[1]} + 1 && starts[0] == 0 &&
              std::is_sorted(starts.begin(), starts.end()) &&
              starts[shape[1]] <= std::min(rows.size(), Rf_xlength(values)),
          rule);
  const int* const row = rows.begin();
  for (int column = 0; column < shape[1]; ++column) {
    const int* first = row + starts[column];
    const int* last = row + starts[column + 1];
    require(first == last || (*first >= 0 && *(last - 1) < shape[0] &&
                              std::adjacent_find(first, last, std::greater_equal<>()) == last),
            rule);
  }
  return {shape[0], shape[1], {REAL_RO(values), starts.begin(), row, {}}};
}

namespace {

// From NULL or list(design, trend, bias, strata), with a row for each sample or feature. The last
// three may be NULL, and strata are numbered from one as they first appear.
Covariates as_covariates(SEXP given, Index samples, Index features) {
  if (Rf_isNull(given)) return {};
  const Rcpp::List parts(given);
  const auto as_table = [&](const char* name, Index rows) {
    SEXP table = parts[name];
    if (Rf_isNull(table)) return Matrix();
    require(Rf_isMatrix(table) && Rf_isReal(table) && Rf_nrows(table) == rows &&
                Rf_ncols(table) == Rf_ncols(parts["design"]) && as_vector(table).allFinite(),
            "the covariates must be finite, and agree with their effects");
    return as_transposed(table);
  };
  require(Rf_isMatrix(parts["design"]), "the covariates must have a design");
  Covariates covariates{
      as_table("design", samples), as_table("trend", features), as_table("bias", features), {}};
  const Index count = covariates.bias.size() > 0 ? samples : 0;
  const Vector strata = as_finite(parts["strata"], count, "strata");
  double seen = 0;
  for (Index sample = 0; sample < count; ++sample) {
    require(strata[sample] >= 1 && strata[sample] <= seen + 1, "`strata` must count from one");
    seen = std::max(seen, std::floor(strata[sample]));
    covariates.strata.push_back(static_cast<Index>(strata[sample]) - 1);
  }
  return covariates;
}

// A copy of some rows of a dense matrix, numbered from one and increasing.
SparseMatrix rows_in_view(const SparseMatrix& whole, SEXP view) {
  const Rcpp::IntegerVector given(view);
  const std::vector<int> rows(given.begin(), given.end());
  require(!whole.columns.is_sparse() && !rows.empty() && rows.front() >= 1 &&
              rows.back() <= whole.rows &&
              std::adjacent_find(rows.begin(), rows.end(), std::greater_equal<>()) == rows.end(),
          "a view must have increasing rows of a dense `x`");
  const auto copy =
      std::make_shared<Matrix>(tabulate(length(rows), whole.cols, [&](Index at, Index column) {
        return whole.columns.values[column * whole.rows + rows[at] - 1];
      }));
  return {length(rows), whole.cols, {copy->data(), nullptr, nullptr, copy}};
}

}  // namespace

Samples as_samples(const Rcpp::List& data) {
  const Vector weights = as_vector(data["weights"]);
  require(weights.allFinite() && (weights.array() >= 0).all(), "`weights` must be at least 0");
  Blocks blocks;
  std::vector<Columns> columns;
  std::vector<const Family*> families;
  for (const Rcpp::List block : Rcpp::as<Rcpp::List>(data["blocks"])) {
    SEXP x = block["x"];
    require(Rf_isS4(x) || (Rf_isMatrix(x) && Rf_isReal(x)), "`x` must be a matrix of numbers");
    SparseMatrix own =
        Rf_isS4(x) ? as_sparse(x, "x")
                   : SparseMatrix{Rf_nrows(x), Rf_ncols(x), {REAL_RO(x), nullptr, nullptr, {}}};
    if (block.containsElementNamed("view")) own = rows_in_view(own, block["view"]);
    require(own.rows == weights.size(), "`x` must have a row for each weight");
    blocks.push_back(
        {{blocks.empty() ? 0 : blocks.back().features.end(), own.cols}, block["has.offset"]});
    columns.push_back(own.columns);
    families.push_back(&family_named(block["family"]));
  }
  require(!blocks.empty(), "the data must have a block");
  const Index offsets = Rf_xlength(data["offset"]) > 0 ? weights.size() : 0;
  SEXP covariates = data.containsElementNamed("covariates") ? data["covariates"] : R_NilValue;
  return {{blocks, columns, weights, as_finite(data["offset"], offsets, "offset"),
           as_covariates(covariates, weights.size(), blocks.back().features.end())},
          families};
}

Hidden as_hidden_layer(Index units, const Rcpp::IntegerVector& cardinality, Index linear) {
  require(0 <= linear && linear <= units && units > 0, "`linear` must count some of the units");
  require(cardinality.size() == 2 && 0 <= cardinality[0] && cardinality[0] <= cardinality[1] &&
              (1 <= cardinality[1] || linear == units) && cardinality[1] <= units - linear,
          "`cardinality` must be a range within the number of units");
  return make_hidden_layer(units, cardinality[0], cardinality[1], linear);
}

Random as_random(const Rcpp::NumericVector& key) {
  require(key.size() == 2, "a random key has two parts");
  return Random((static_cast<std::uint64_t>(key[0]) << 32) | static_cast<std::uint64_t>(key[1]));
}

Workers make_workers(int threads) {
  require(threads >= 1, "`threads` must be at least 1");
  return Workers(threads, Rcpp::checkUserInterrupt);
}

WatchedWork::WatchedWork(int threads, const Rcpp::Function& progress)
    : progress_(progress), workers_(threads, [this] {
        Rcpp::checkUserInterrupt();
        show();
      }) {}

void WatchedWork::show() {
  if (done_ != shown_) progress_(shown_ = done_);
}

}  // namespace rbmnet::glue

bool core_limit_instruction_set(int widest) {
  const auto set = static_cast<rbmnet::InstructionSet>(widest);
  rbmnet::limit_instruction_set(set);
  return rbmnet::may_use(set);
}

Rcpp::List core_families() {
  Rcpp::List ranges;
  for (const rbmnet::Family* family : rbmnet::all_families()) {
    ranges.push_back(Rcpp::NumericVector{family->lowest_value(), family->highest_value()},
                     family->name());
  }
  return ranges;
}
