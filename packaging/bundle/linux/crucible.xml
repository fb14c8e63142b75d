<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-crucible-evidence">
    <comment>Crucible evidence</comment>
    <sub-class-of type="application/zip"/>
    <icon name="crucible"/>
    <glob pattern="*.crucible"/>
  </mime-type>
</mime-info>
