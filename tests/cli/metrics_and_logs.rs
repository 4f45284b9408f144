//! metrics_and_logs
