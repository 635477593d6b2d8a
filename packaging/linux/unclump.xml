<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-unclump-project">
    <comment>Unclump project</comment>
    <sub-class-of type="application/vnd.sqlite3"/>
    <icon name="unclump"/>
    <glob pattern="*.unclump-project"/>
  </mime-type>
</mime-info>
