//! The local images that a campaign's Markdown shows.

use std::path::Path;

use base64::Engine;
use imagesize::ImageType;
use pulldown_cmark::{Event, Parser, Tag};

use crate::dataset::words::quoted;
use crate::report::Image;

/// An SVG file scales to any frame, so it gets one as wide as a figure.
const DRAWING: (usize, usize) = (760, 480);

/// Each local image, or why it can only be a link.
pub(super) fn within<'t>(
    folder: &Path,
    texts: impl Iterator<Item = &'t String>,
) -> Vec<Result<Image, String>> {
    let mut addresses =
        Vec::from_iter(texts.flat_map(|text| Parser::new(text)).filter_map(|event| match event {
            Event::Start(Tag::Image { dest_url, .. }) => Some(dest_url.into_string()),
            _ => None,
        }));
    addresses.retain(|address| !address.contains(':'));
    addresses.sort();
    addresses.dedup();
    let fault = |address: &str, cause| format!("the image {} is only linked to: {cause}", quoted(address));
    addresses.iter().map(|address| read(folder, address).map_err(|cause| fault(address, cause))).collect()
}

fn read(folder: &Path, address: &str) -> Result<Image, String> {
    if Path::new(address).is_absolute() {
        return Err("give its path from the campaign file's folder".into());
    }
    let bytes = crate::limits::read_settings(&folder.join(address.replace("%20", " ")))
        .map_err(|it| it.to_string())?;
    let kind = match imagesize::image_type(&bytes) {
        Ok(ImageType::Png) => "png",
        Ok(ImageType::Jpeg) => "jpeg",
        Ok(ImageType::Gif) => "gif",
        Ok(ImageType::Webp) => "webp",
        _ if address.to_lowercase().ends_with(".svg") => "svg+xml",
        _ => return Err("it is not PNG, JPEG, GIF, WebP or SVG".into()),
    };
    let size = imagesize::blob_size(&bytes).map_or(DRAWING, |size| (size.width, size.height));
    let data = format!("data:image/{kind};base64,{}", base64::prelude::BASE64_STANDARD.encode(bytes));
    Ok(Image { address: address.into(), data, size })
}
