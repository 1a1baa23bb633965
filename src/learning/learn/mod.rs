//! Training: the [`Trainer`], the traits that a method implements, and the methods that come built in.

mod adaptive;
mod algorithm;
mod curve;
mod descent;
mod dqn;
mod method;
mod policy;
mod ranges;
mod reinforce;
mod settings;
mod trainer;

pub use algorithm::{Algorithm, Blueprint, Budget, CurvePoint, Learner, Model, Run};
pub use curve::HeldOutPoint;
pub(crate) use dqn::{SavedReplay, q_layout};
pub use method::Method;
pub use policy::Policy;
pub use settings::Settings;
#[cfg(feature = "reports")]
pub(crate) use settings::normal_key;
pub(crate) use settings::{Consumer, refuse_unread};
pub use trainer::{Trainer, train};

pub use crate::codec::Parts;
pub use crate::nn::SavedTensor;
pub use crate::setting::SettingsReader;
