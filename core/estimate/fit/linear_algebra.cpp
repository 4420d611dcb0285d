#include "core/estimate/fit/linear_algebra.h"

// Eigen compiles slowly, so it stays in this file.
#include <Eigen/Cholesky>
#include <Eigen/SparseCholesky>

#include <algorithm>
#include <stdexcept>

namespace steelyard
{

std::vector<double> solveSymmetric(const std::vector<MatrixEntry>& lowerTriangle, const std::vector<double>& rightSide)
{
    const auto size = static_cast<Eigen::Index>(rightSide.size());
    if (size == 0)
        return {};
    std::vector<Eigen::Triplet<double>> triplets;
    triplets.reserve(lowerTriangle.size());
    for (const MatrixEntry& entry : lowerTriangle)
        triplets.emplace_back(entry.row, entry.column, entry.value);
    Eigen::SparseMatrix<double> matrix(size, size);
    matrix.setFromTriplets(triplets.begin(), triplets.end());
    const Eigen::SimplicialLDLT<Eigen::SparseMatrix<double>> factors(matrix);
    if (factors.info() != Eigen::Success)
        throw std::runtime_error("the calibration's equations have no solution");
    const Eigen::VectorXd solution = factors.solve(Eigen::Map<const Eigen::VectorXd>(rightSide.data(), size));
    return {solution.data(), solution.data() + size};
}

Cholesky::Cholesky(std::vector<double> matrix, std::size_t size)
    : m_factor(std::move(matrix)), m_size(static_cast<std::ptrdiff_t>(size))
{
    Eigen::Map<Eigen::MatrixXd> inPlace(m_factor.data(), m_size, m_size);
    if (m_size > 0 && Eigen::LLT<Eigen::Ref<Eigen::MatrixXd>>(inPlace).info() != Eigen::Success)
        throw std::runtime_error("a covariance matrix is not positive definite");
    m_roundedFactor.assign(m_factor.begin(), m_factor.end());
}

std::vector<double> Cholesky::whiten(std::vector<double> b) const
{
    // Leading zeros stay zeros.
    const auto first = std::ranges::find_if(b, [](double value) { return value != 0; });
    const Eigen::Index rest = b.end() - first;
    Eigen::Map<Eigen::VectorXd> column(b.data() + m_size - rest, rest);
    Eigen::VectorXf rounded = column.cast<float>();
    Eigen::Map<const Eigen::MatrixXf>(m_roundedFactor.data(), m_size, m_size)
        .bottomRightCorner(rest, rest)
        .triangularView<Eigen::Lower>()
        .solveInPlace(rounded);
    column = rounded.cast<double>();
    return b;
}

std::vector<double> Cholesky::solve(std::vector<double> b) const
{
    Eigen::Map<Eigen::VectorXd> column(b.data(), m_size);
    const Eigen::Map<const Eigen::MatrixXd> factor(m_factor.data(), m_size, m_size);
    factor.triangularView<Eigen::Lower>().solveInPlace(column);
    factor.transpose().triangularView<Eigen::Upper>().solveInPlace(column);
    return b;
}

double Cholesky::logDeterminant() const
{
    return 2 * Eigen::Map<const Eigen::MatrixXd>(m_factor.data(), m_size, m_size).diagonal().array().log().sum();
}

} // namespace steelyard
