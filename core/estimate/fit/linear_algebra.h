#pragma once

#include <vector>

namespace steelyard
{

struct MatrixEntry {
    int row;
    int column;
    double value;
};

/// Solves A x = b for a symmetric positive definite A, given by its lower triangle; entries at one place add up.
std::vector<double> solveSymmetric(const std::vector<MatrixEntry>& lowerTriangle, const std::vector<double>& rightSide);

/// The factor L of a dense, symmetric positive definite matrix A = L L^T.
class Cholesky
{
public:
    Cholesky() = default;
    /// A has `size` columns, one after the other, of which the part on and below the diagonal is read.
    Cholesky(std::vector<double> matrix, std::size_t size);

    /// L^-1 b, in single precision. That is ample for error bands, and twice as fast: every curve reads all of L.
    std::vector<double> whiten(std::vector<double> b) const;
    /// A^-1 b
    std::vector<double> solve(std::vector<double> b) const;
    double logDeterminant() const;

private:
    std::vector<double> m_factor;
    std::vector<float> m_roundedFactor;
    std::ptrdiff_t m_size = 0;
};

} // namespace steelyard
