"""A project's values to and from their stored schemas. Every field is named, so a rename cannot reach a file."""

from msgspec import UNSET

from unclump.io.stored.project import (
    StoredAnnotations,
    StoredArea,
    StoredCheck,
    StoredDrawing,
    StoredFile,
    StoredFileInfo,
    StoredLimits,
    StoredLine,
    StoredOrigin,
    StoredSettings,
)
from unclump.pipeline.corrections import CheckedObjects, Correction
from unclump.pipeline.inputs import FileInfo
from unclump.project.values import (
    AreasAndScale,
    Dot,
    DottedArea,
    DrawnTemplate,
    FrameAnnotations,
    FrameId,
    InputFile,
    ModelOrigin,
    Settings,
    SizeLine,
)


def stored_settings(own: Settings) -> StoredSettings:
    return StoredSettings(
        engine=own.teaching,
        size=stored_line(own.size),
        far=stored_line(own.far),
        templates=tuple(map(stored_drawing, own.templates)),
        limits=_stored_limits(own.limits),
        classes=own.classes,
        channels=own.channels,
        stack=own.stack,
        keep_data_bar=own.keep_data_bar,
        fixed_camera=own.fixed_camera,
        complete=own.complete,
        scale=own.scale,
        angle=own.angle,
        mirror=own.mirror,
        min_score=own.min_score,
        min_size=own.min_size,
        max_size=own.max_size,
        border=own.border,
        unit=own.unit,
    )


def restored_settings(stored: StoredSettings) -> Settings:
    return Settings(
        teaching=stored.engine,
        size=_restored_line(stored.size),
        far=_restored_line(stored.far),
        templates=tuple(map(_restored_drawing, stored.templates)),
        limits=_restored_limits(stored.limits),
        classes=stored.classes,
        channels=stored.channels,
        stack=stored.stack,
        keep_data_bar=stored.keep_data_bar,
        fixed_camera=stored.fixed_camera,
        complete=stored.complete,
        scale=stored.scale,
        angle=stored.angle,
        mirror=stored.mirror,
        min_score=stored.min_score,
        min_size=stored.min_size,
        max_size=stored.max_size,
        border=stored.border,
        unit=stored.unit,
    )


def stored_annotations(own: FrameAnnotations) -> StoredAnnotations:
    return StoredAnnotations(
        dots=tuple((dot.x, dot.y, dot.class_id) for dot in own.dots),
        areas=tuple(StoredArea(area.ring, area.done) for area in own.areas),
        fixes=tuple((one.at, one.reach, one.action, one.class_id, one.moved_to) for one in own.corrections),
        checked=StoredCheck(own.checked.packed, own.checked.found) if own.checked else None,
        sha256=own.made_on or UNSET,
    )


def restored_annotations(stored: StoredAnnotations) -> FrameAnnotations:
    return FrameAnnotations(
        dots=tuple(Dot(x=x, y=y, class_id=class_id) for x, y, class_id in stored.dots),
        areas=tuple(DottedArea(ring=area.ring, done=area.done) for area in stored.areas),
        corrections=tuple(
            Correction(at=at, reach=reach, action=action, class_id=class_id, moved_to=to)
            for at, reach, action, class_id, to in stored.fixes
        ),
        checked=CheckedObjects(packed=stored.checked.finding, found=stored.checked.found) if stored.checked else None,
        made_on=stored.sha256 or "",
    )


def stored_file(own: InputFile, path: bytes) -> StoredFile:
    return StoredFile(path, _stored_limits(own.limits), own.listed)


def restored_file(stored: StoredFile, path: bytes) -> InputFile:
    return InputFile(path=path, limits=_restored_limits(stored.limits), listed=stored.listed)


def stored_info(own: FileInfo) -> StoredFileInfo:
    return StoredFileInfo(
        own.stamp, own.sha256, own.size, own.times, own.planes, own.pixel_size_um, own.error, own.missing, own.changed
    )


def restored_info(stored: StoredFileInfo) -> FileInfo:
    return FileInfo(
        stamp=stored.stamp,
        sha256=stored.sha256,
        size=stored.size,
        times=stored.times,
        planes=stored.planes,
        pixel_size_um=stored.pixel_size_um,
        error=stored.error,
        missing=stored.missing,
        changed=stored.changed,
    )


def stored_origin(own: ModelOrigin) -> StoredOrigin:
    return StoredOrigin(own.model_id, own.training_key, own.sized_on, own.pixel_size_um)


def restored_origin(stored: StoredOrigin) -> ModelOrigin:
    return ModelOrigin(
        model_id=stored.fingerprint,
        training_key=stored.lessons,
        sized_on=stored.sized_on,
        pixel_size_um=stored.pixel_size_um,
    )


def stored_drawing(own: DrawnTemplate) -> StoredDrawing:
    place = (own.frame_id.file, own.frame_id.frame) if own.frame_id else None
    return StoredDrawing(
        own.outline, own.holes, own.class_id, place, own.pixel_size_um, own.to_scale, own.used, own.made_on or UNSET
    )


def _restored_drawing(stored: StoredDrawing) -> DrawnTemplate:
    return DrawnTemplate(
        outline=stored.outline,
        holes=stored.holes,
        class_id=stored.kind,
        frame_id=FrameId(*stored.place) if stored.place else None,
        pixel_size_um=stored.pixel_size_um,
        to_scale=stored.to_scale,
        used=stored.used,
        made_on=stored.sha256 or "",
    )


def stored_line(own: SizeLine | None) -> StoredLine | None:
    return StoredLine(own.start, own.end, own.file) if own else None


def _restored_line(stored: StoredLine | None) -> SizeLine | None:
    return SizeLine(start=stored.start, end=stored.end, file=stored.file) if stored else None


def _stored_limits(own: AreasAndScale) -> StoredLimits:
    return StoredLimits(own.include, own.exclude, own.pixel_size_um)


def _restored_limits(stored: StoredLimits) -> AreasAndScale:
    return AreasAndScale(include=stored.include, exclude=stored.exclude, pixel_size_um=stored.pixel_size_um)
