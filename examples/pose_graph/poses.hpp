// Poses in the plane and in space, with the errors that g2o files assume.
#pragma once

#include <Eigen/Geometry>
#include <array>
#include <cmath>
#include <numbers>
#include <string_view>

namespace pose_graph {

/// A measurement's error, and its derivatives by the steps of its two poses, side by side.
template <int dimension>
struct Linearised {
  Eigen::Matrix<double, dimension, 1> error;
  Eigen::Matrix<double, dimension, 2 * dimension> jacobian;
};

/// Steps are (x, y, θ), added in the world's frame.
struct PlanarPose {
  static constexpr int dimension = 3;
  static constexpr std::string_view vertex_tag = "VERTEX_SE2";
  static constexpr std::string_view edge_tag = "EDGE_SE2";
  static constexpr std::string_view coordinate_names = "x,y,theta";
  using Coordinates = std::array<double, 3>;

  Eigen::Vector2d position = Eigen::Vector2d::Zero();
  double angle = 0;

  static PlanarPose from(const Coordinates& c) { return {{c[0], c[1]}, c[2]}; }
  [[nodiscard]] Coordinates coordinates() const {
    return {position.x(), position.y(), wrapped(angle)};
  }
  static double wrapped(double turn) { return std::remainder(turn, 2 * std::numbers::pi); }

  [[nodiscard]] PlanarPose then(const PlanarPose& motion) const {
    return {position + Eigen::Rotation2Dd(angle) * motion.position, angle + motion.angle};
  }
  [[nodiscard]] PlanarPose inverse() const {
    return {Eigen::Rotation2Dd(-angle) * -position, -angle};
  }
  [[nodiscard]] PlanarPose moved(const Eigen::Vector3d& step) const {
    return {position + step.head<2>(), angle + step.z()};
  }

  /// The coordinates of measured⁻¹ · from⁻¹ · to.
  static Linearised<3> linearise(const PlanarPose& from, const PlanarPose& to,
                                 const PlanarPose& measured) {
    const PlanarPose error = measured.inverse().then(from.inverse().then(to));
    const Eigen::Matrix2d back =
        Eigen::Rotation2Dd(-from.angle - measured.angle).toRotationMatrix();
    const Eigen::Vector2d seen = back * (to.position - from.position);
    Linearised<3> result{{error.position.x(), error.position.y(), wrapped(error.angle)}, {}};
    result.jacobian << -back, Eigen::Vector2d(seen.y(), -seen.x()), back,
        Eigen::Vector2d::Zero(),  //
        0, 0, -1, 0, 0, 1;
    return result;
  }
};

/// Steps are a translation in the world's frame, and a rotation vector in the pose's own.
struct SpatialPose {
  static constexpr int dimension = 6;
  static constexpr std::string_view vertex_tag = "VERTEX_SE3:QUAT";
  static constexpr std::string_view edge_tag = "EDGE_SE3:QUAT";
  static constexpr std::string_view coordinate_names = "x,y,z,qx,qy,qz,qw";
  using Coordinates = std::array<double, 7>;

  Eigen::Vector3d position = Eigen::Vector3d::Zero();
  Eigen::Quaterniond rotation = Eigen::Quaterniond::Identity();

  static SpatialPose from(const Coordinates& c) {
    return {{c[0], c[1], c[2]}, Eigen::Quaterniond(c[6], c[3], c[4], c[5]).normalized()};
  }
  [[nodiscard]] Coordinates coordinates() const {
    return {position.x(), position.y(), position.z(), rotation.x(),
            rotation.y(), rotation.z(), rotation.w()};
  }

  [[nodiscard]] SpatialPose then(const SpatialPose& motion) const {
    return {position + rotation * motion.position, rotation * motion.rotation};
  }
  [[nodiscard]] SpatialPose inverse() const {
    return {rotation.conjugate() * -position, rotation.conjugate()};
  }
  [[nodiscard]] SpatialPose moved(const Eigen::Matrix<double, 6, 1>& step) const {
    const Eigen::AngleAxisd turn(step.tail<3>().norm(), step.tail<3>().normalized());
    return {position + step.head<3>(), (rotation * Eigen::Quaterniond(turn)).normalized()};
  }

  /// The translation of measured⁻¹ · from⁻¹ · to, and the vector part of its quaternion.
  static Linearised<6> linearise(const SpatialPose& from, const SpatialPose& to,
                                 const SpatialPose& measured) {
    const auto cross = [](const Eigen::Vector3d& v) {
      return Eigen::Matrix3d{{0, -v.z(), v.y()}, {v.z(), 0, -v.x()}, {-v.y(), v.x(), 0}};
    };
    const SpatialPose relative = from.inverse().then(to);
    SpatialPose error = measured.inverse().then(relative);
    if (error.rotation.w() < 0) error.rotation.coeffs() *= -1;
    const Eigen::Matrix3d unmeasure = measured.rotation.conjugate().toRotationMatrix();
    const Eigen::Matrix3d back = unmeasure * from.rotation.conjugate().toRotationMatrix();
    const Eigen::Matrix3d turn =
        (error.rotation.w() * Eigen::Matrix3d::Identity() + cross(error.rotation.vec())) / 2;
    const Eigen::Matrix3d zero = Eigen::Matrix3d::Zero();
    Linearised<6> result;
    result.error << error.position, error.rotation.vec();
    result.jacobian << -back, unmeasure * cross(relative.position), back, zero,  //
        zero, -turn * relative.rotation.conjugate().toRotationMatrix(), zero, turn;
    return result;
  }
};

}  // namespace pose_graph
