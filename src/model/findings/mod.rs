//! What makes a config's figures suspect.

use super::ConfigResult;
use super::study::Study;
use crate::dataset::Finding;

pub(super) fn findings(_study: &Study, configs: &[ConfigResult]) -> Vec<Finding> {
    super::saturation::finding(configs).into_iter().collect()
}
