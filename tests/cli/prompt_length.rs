//! prompt_length
