"""Synthetic slides for the tests."""

import cv2
import numpy as np
import tifffile


def write_slide(path, pixels, mpp=None, levels=2):
    """A pyramidal TIFF without loss."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tifffile.TiffWriter(path) as file:
        for level in range(levels):
            per_cm = {"resolution": (1e4 / mpp / 4**level,) * 2, "resolutionunit": "CENTIMETER"} if mpp else {}
            file.write(pixels, tile=(256, 256), compression="zlib", subfiletype=int(level > 0), metadata=None, **per_cm)
            pixels = cv2.resize(pixels, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
    return path


def mosaic(fields, columns):
    """None stands for a field of glass."""
    some = next(field for field in fields if field is not None)
    glass = np.full_like(some, np.percentile(some, 97, axis=(0, 1)))
    filled = [glass if field is None else field for field in fields]
    return np.vstack([np.hstack(filled[start : start + columns]) for start in range(0, len(filled), columns)])


def write_dicom(folder, pixels, mpp):
    """A slide of two levels, each in a file of its own."""
    from pydicom import Dataset, FileMetaDataset, uid

    folder.mkdir(parents=True)
    series = uid.generate_uid()
    for name, step in ("b.dcm", 1), ("a.dcm", 4):
        level, file, measures = pixels[::step, ::step], Dataset(), Dataset()
        height, width = level.shape[:2]
        frames = level.reshape(height // 64, 64, width // 64, 64, 3).swapaxes(1, 2)
        measures.PixelSpacing = [mpp * step / 1000] * 2
        file.SharedFunctionalGroupsSequence = [Dataset()]
        file.SharedFunctionalGroupsSequence[0].PixelMeasuresSequence = [measures]
        file.file_meta = FileMetaDataset()
        file.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
        file.SOPClassUID, file.SOPInstanceUID = uid.VLWholeSlideMicroscopyImageStorage, uid.generate_uid()
        file.SeriesInstanceUID, file.DimensionOrganizationType = series, "TILED_FULL"
        file.ImageType = ["ORIGINAL", "PRIMARY", "VOLUME", "NONE"]
        file.TotalPixelMatrixColumns, file.TotalPixelMatrixRows = width, height
        file.set_pixel_data(np.ascontiguousarray(frames.reshape(-1, 64, 64, 3)), "RGB", 8)
        file.save_as(folder / name, enforce_file_format=True)
    return folder
